package generated;

import static generated.TestData.object;
import static generated.TestData.uuid;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class OrderApiTest extends ApiFixtures {
    @Test
    void createsOrder() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply order = post("/api/v1/orders").body(Bodies.toCreateOrder(product)).expect(201);

        assertThat(order).conformsTo(Schemas::order);
        assertThat(order.at("status")).isEqualTo("PENDING");
        assertThat(order.at("shippingCents")).isEqualTo(495);
        assertThat(order.at("totalCents")).isEqualTo(4493);
        assertThat(order.at("items")).hasSize(1);
        assertThat(order).agreesWith(order.sent(), "items[0].productId", "items[0].quantity");
    }

    @Test
    void createsOrderAtUpperLimits() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply order = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product)
                        .with("items", Collections.nCopies(20,
                                object().with("productId", product.at("id")).with("quantity", 2))))
                .expect(201);

        assertThat(order).conformsTo(Schemas::order);
        assertThat(order.at("status")).isEqualTo("PENDING");
        assertThat(order.at("shippingCents")).isEqualTo(0);
        assertThat(order.at("totalCents")).isEqualTo(79960);
    }

    @Test
    void createsOrderAtLowerLimits() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply order = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product).replacing("items[0].quantity", 1))
                .expect(201);

        assertThat(order).conformsTo(Schemas::order);
        assertThat(order.at("status")).isEqualTo("PENDING");
        assertThat(order.at("shippingCents")).isEqualTo(495);
        assertThat(order.at("totalCents")).isEqualTo(2494);
        assertThat(order).agreesWith(order.sent(), "items[0].productId", "items[0].quantity");
    }

    @Test
    void refusesToCreateOrderWithoutItems() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders").body(Bodies.toCreateOrder(product).without("items")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("items");
    }

    @Test
    void refusesToCreateOrderWithItemsQuantityBelowMinimum() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product).replacing("items[0].quantity", 0))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("quantity");
    }

    @Test
    void refusesToCreateOrderWithNonNumericItemsQuantity() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product).replacing("items[0].quantity", "not a number"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("quantity");
    }

    @Test
    void refusesToCreateOrderWithItemsQuantityAboveMaximum() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product).replacing("items[0].quantity", 100))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("quantity");
    }

    @Test
    void refusesToCreateOrderWithEmptyItems() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders").body(Bodies.toCreateOrder(product).with("items", List.of())).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("items");
    }

    @Test
    void refusesToCreateOrderWithTooManyItems() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product)
                        .with("items", Collections.nCopies(21,
                                object().with("productId", product.at("id")).with("quantity", 2))))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("items");
    }

    @Test
    void refusesToCreateOrderWithoutItemsProductId() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product).without("items[0].productId"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("productId");
    }

    @Test
    void refusesToCreateOrderWithoutItemsQuantity() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product).without("items[0].quantity"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("quantity");
    }

    @Test
    void listsOrders() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply orders = get("/api/v1/orders").expect(200);

        assertThat(orders).conformsTo(Schemas::orderPage);
        assertThat(orders.at("items")).hasNoDuplicates();
        assertThat(orders.at("page")).isEqualTo(1);
        Json listed = orders.at("items[]").find("id", order.at("id"));
        assertThat(listed).matches(order);
    }

    @Test
    void pagesThroughOrders() {
        signUpAndLogIn();
        Reply product = createProduct();
        createOrder(product);
        createOrder(product);

        Reply orders = get("/api/v1/orders").query("size", 1).query("page", 1).expect(200);

        assertThat(orders).conformsTo(Schemas::orderPage);
        assertThat(orders.at("items")).hasSize(1);
        assertThat(orders.at("page")).isEqualTo(1);

        Reply listing = get("/api/v1/orders").query("size", 1).query("page", 2).expect(200);
        assertThat(listing).conformsTo(Schemas::orderPage);
        assertThat(listing.at("items")).hasSize(1);
        assertThat(listing.at("page")).isEqualTo(2);
    }

    @Test
    void refusesToListOrdersWithPageBelowMinimum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/orders").query("page", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
    }

    @Test
    void refusesToListOrdersWithNonNumericPage() {
        signUpAndLogIn();

        Reply error = get("/api/v1/orders").query("page", "not a number").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
    }

    @Test
    void refusesToListOrdersWithSizeAboveMaximum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/orders").query("size", 101).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListOrdersWithSizeBelowMinimum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/orders").query("size", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListOrdersWithNonNumericSize() {
        signUpAndLogIn();

        Reply error = get("/api/v1/orders").query("size", "not a number").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListOrdersWithoutCredentials() {
        Reply error = get("/api/v1/orders").withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void getsOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply fetched = get("/api/v1/orders/{orderId}", order.at("id")).expect(200);

        assertThat(fetched).conformsTo(Schemas::order);
        assertThat(fetched).matches(order);
    }

    @Test
    void cannotGetUnknownOrder() {
        signUpAndLogIn();

        Reply error = get("/api/v1/orders/{orderId}", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotGetOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        switchUser();
        signUpAndLogIn();

        Reply error = get("/api/v1/orders/{orderId}", order.at("id")).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void cancelsOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply updated = post("/api/v1/orders/{orderId}/cancel", order.at("id")).expect(200);

        assertThat(updated).conformsTo(Schemas::order);
        assertThat(updated).matchesExcept(order, "status");
        assertThat(updated.at("status")).isEqualTo("CANCELLED");

        Reply fetched = get("/api/v1/orders/{orderId}", order.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::order);
        assertThat(fetched).matches(updated);
    }

    @Test
    void refusesToCancelOrderTwice() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        cancelOrder(order);

        Reply error = post("/api/v1/orders/{orderId}/cancel", order.at("id")).expect(409);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotCancelOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        switchUser();
        signUpAndLogIn();

        Reply error = post("/api/v1/orders/{orderId}/cancel", order.at("id")).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void shipsOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);

        Reply updated = post("/api/v1/orders/{orderId}/ship", order.at("id")).expect(200);

        assertThat(updated).conformsTo(Schemas::order);
        assertThat(updated).matchesExcept(order, "status");
        assertThat(updated.at("status")).isEqualTo("SHIPPED");

        Reply fetched = get("/api/v1/orders/{orderId}", order.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::order);
        assertThat(fetched).matches(updated);
    }

    @Test
    void refusesToShipOrderTwice() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);
        shipOrder(order);

        Reply error = post("/api/v1/orders/{orderId}/ship", order.at("id")).expect(409);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotShipOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);
        switchUser();
        signUpAndLogIn();

        Reply error = post("/api/v1/orders/{orderId}/ship", order.at("id")).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }
}

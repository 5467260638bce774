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
    void refusesToCreateOrderWithMalformedItemsProductId() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product).replacing("items[0].productId", "???"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("productId");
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
    void refusesToCreateOrderWithUnknownProductId() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders")
                .body(Bodies.toCreateOrder(product).replacing("items[0].productId", uuid()))
                .expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToCreateOrderWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = post("/api/v1/orders").withoutCredentials().body(Bodies.toCreateOrder(product)).expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void staffCanCreateOrder() {
        signUpAndLogIn();
        Reply product = createProduct();

        post("/api/v1/orders").as(staff()).body(Bodies.toCreateOrder(product)).expect(201);
    }

    @Test
    void listsOrders() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply orders = get("/api/v1/orders").expect(200);

        assertThat(orders).conformsTo(Schemas::orderPage);
        assertThat(orders).hasNonEmptyFields("items");
        assertThat(orders.at("items")).hasNoDuplicates();
        Json listed = orders.at("items[]").find("id", order.at("id"));
        assertThat(listed).matches(order);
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
    void listsNewestOrdersFirst() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply oldest = createOrder(product);
        Reply middle = createOrder(product);
        Reply newest = createOrder(product);

        Reply listed = get("/api/v1/orders").expect(200);
        assertThat(listed.at("items[].id")).containsSubsequence(newest.at("id"), middle.at("id"), oldest.at("id"));
    }

    @Test
    void pagesThroughOrders() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply first = createOrder(product);
        Reply second = createOrder(product);
        Reply third = createOrder(product);

        Reply firstPage = get("/api/v1/orders").query("size", 2).query("page", 1).expect(200);
        assertThat(firstPage.at("items")).hasSize(2);
        assertThat(firstPage.at("total")).isEqualTo(3);

        Reply secondPage = get("/api/v1/orders").query("size", 2).query("page", 2).expect(200);
        assertThat(secondPage.at("items")).isNotEmpty();

        Reply doublePage = get("/api/v1/orders").query("size", 4).query("page", 1).expect(200);
        assertThat(doublePage.at("items[].id"))
                .consistsOf(firstPage.at("items[].id"), secondPage.at("items[].id"))
                .contains(first.at("id"), second.at("id"), third.at("id"));
    }

    @Test
    void keepsOrdersFromOtherUsers() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        switchUser();
        signUpAndLogIn();

        Reply listed = get("/api/v1/orders").expect(200);
        assertThat(listed).conformsTo(Schemas::orderPage);
        assertThat(listed.at("items[].id")).doesNotContain(order.at("id"));
    }

    @Test
    void staffCanListOrders() {
        signUpAndLogIn();
        Reply product = createProduct();
        createOrder(product);

        get("/api/v1/orders").as(staff()).expect(200);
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
    void refusesToGetOrderWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = get("/api/v1/orders/{orderId}", order.at("id")).withoutCredentials().expect(401);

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
    void staffCannotGetOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        get("/api/v1/orders/{orderId}", order.at("id")).as(staff()).expect(404);
    }

    @Test
    void cancelsOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply updated = post("/api/v1/orders/{orderId}/cancel", order.at("id")).expect(200);

        assertThat(updated).conformsTo(Schemas::order);
        assertThat(updated).matchesExcept(order, "shippingCents", "status", "totalCents");
        assertThat(updated.at("status")).isEqualTo("CANCELLED");

        Reply fetched = get("/api/v1/orders/{orderId}", order.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::order);
        assertThat(fetched).matchesExcept(updated, "shippingCents", "totalCents");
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
    void cannotCancelUnknownOrder() {
        signUpAndLogIn();

        Reply error = post("/api/v1/orders/{orderId}/cancel", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToCancelOrderWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = post("/api/v1/orders/{orderId}/cancel", order.at("id")).withoutCredentials().expect(401);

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
    void refusesToCancelOrderAfterShippingOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);
        shipOrder(order);

        post("/api/v1/orders/{orderId}/cancel", order.at("id")).expect(409);
    }

    @Test
    void staffCannotCancelOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        post("/api/v1/orders/{orderId}/cancel", order.at("id")).as(staff()).expect(404);
    }

    @Test
    void shipsOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);

        Reply updated = post("/api/v1/orders/{orderId}/ship", order.at("id")).as(staff()).expect(200);

        assertThat(updated).conformsTo(Schemas::order);
        assertThat(updated).matchesExcept(order, "shippingCents", "status", "totalCents");
        assertThat(updated.at("status")).isEqualTo("SHIPPED");

        Reply fetched = get("/api/v1/orders/{orderId}", order.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::order);
        assertThat(fetched).matchesExcept(updated, "shippingCents", "totalCents");
    }

    @Test
    void refusesToShipOrderTwice() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);
        shipOrder(order);

        Reply error = post("/api/v1/orders/{orderId}/ship", order.at("id")).as(staff()).expect(409);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void cannotShipUnknownOrder() {
        signUpAndLogIn();

        Reply error = post("/api/v1/orders/{orderId}/ship", uuid()).as(staff()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToShipOrderWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);

        Reply error = post("/api/v1/orders/{orderId}/ship", order.at("id")).withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToShipOrderBeforeCreatingPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        post("/api/v1/orders/{orderId}/ship", order.at("id")).as(staff()).expect(409);
    }

    @Test
    void customerCannotShipOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);

        Reply error = post("/api/v1/orders/{orderId}/ship", order.at("id")).expect(403);
        assertThat(error).conformsTo(Schemas::error);
    }
}

package generated;

import static generated.TestData.uuid;
import static org.assertj.core.api.Assertions.assertThat;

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
    void listsOrders() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply orders = get("/api/v1/orders").expect(200);

        assertThat(orders).conformsTo(Schemas::orderPage);
        Json listed = orders.at("items[]").find("id", order.at("id"));
        assertThat(listed.at("status")).isEqualTo("PENDING");
        assertThat(listed.at("shippingCents")).isEqualTo(495);
        assertThat(listed.at("totalCents")).isEqualTo(4493);
        assertThat(listed).agreesWith(order.sent(), "items[0].productId", "items[0].quantity");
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
        assertThat(fetched.at("id")).isEqualTo(order.at("id"));
        assertThat(fetched.at("status")).isEqualTo("PENDING");
        assertThat(fetched.at("shippingCents")).isEqualTo(495);
        assertThat(fetched.at("totalCents")).isEqualTo(4493);
        assertThat(fetched).agreesWith(order.sent(), "items[0].productId", "items[0].quantity");
    }

    @Test
    void cannotGetUnknownOrder() {
        signUpAndLogIn();

        Reply error = get("/api/v1/orders/{orderId}", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void cancelsOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply updated = post("/api/v1/orders/{orderId}/cancel", order.at("id")).expect(200);

        assertThat(updated).conformsTo(Schemas::order);
        assertThat(updated.at("id")).isEqualTo(order.at("id"));
        assertThat(updated.at("status")).isEqualTo("CANCELLED");
        assertThat(updated.at("shippingCents")).isEqualTo(495);
        assertThat(updated.at("totalCents")).isEqualTo(4493);
        assertThat(updated).agreesWith(order.sent(), "items[0].productId", "items[0].quantity");

        Reply fetched = get("/api/v1/orders/{orderId}", order.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::order);
        assertThat(fetched.at("id")).isEqualTo(order.at("id"));
        assertThat(fetched.at("status")).isEqualTo("CANCELLED");
        assertThat(fetched.at("shippingCents")).isEqualTo(495);
        assertThat(fetched.at("totalCents")).isEqualTo(4493);
        assertThat(fetched).agreesWith(order.sent(), "items[0].productId", "items[0].quantity");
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
    void shipsOrder() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);

        Reply updated = post("/api/v1/orders/{orderId}/ship", order.at("id")).expect(200);

        assertThat(updated).conformsTo(Schemas::order);
        assertThat(updated.at("id")).isEqualTo(order.at("id"));
        assertThat(updated.at("status")).isEqualTo("SHIPPED");
        assertThat(updated.at("shippingCents")).isEqualTo(495);
        assertThat(updated.at("totalCents")).isEqualTo(4493);
        assertThat(updated).agreesWith(order.sent(), "items[0].productId", "items[0].quantity");

        Reply fetched = get("/api/v1/orders/{orderId}", order.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::order);
        assertThat(fetched.at("id")).isEqualTo(order.at("id"));
        assertThat(fetched.at("status")).isEqualTo("SHIPPED");
        assertThat(fetched.at("shippingCents")).isEqualTo(495);
        assertThat(fetched.at("totalCents")).isEqualTo(4493);
        assertThat(fetched).agreesWith(order.sent(), "items[0].productId", "items[0].quantity");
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
}

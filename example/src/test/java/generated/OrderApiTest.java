package generated;

import static generated.ApiAssertions.assertEquivalent;
import static generated.ApiAssertions.findEntry;
import static generated.ApiAssertions.matchesSchema;
import static generated.JsonBody.object;
import static generated.RandomData.uuid;
import static io.restassured.http.ContentType.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;
import static org.hamcrest.Matchers.hasSize;

import io.restassured.path.json.JsonPath;
import io.restassured.response.Response;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class OrderApiTest extends ApiSteps {
    @Test
    void createsOrder() {
        signUpAndLogIn();
        Response product = createProduct();

        Response order = api().body(bodyToCreateOrder(product).toJson()).post("/api/v1/orders");

        order.then()
                .statusCode(201)
                .contentType(JSON)
                .body(matchesSchema("Order"))
                .body("items[0].productId", equalTo(sent(order).get("items[0].productId")))
                .body("items[0].quantity", equalTo(sent(order).get("items[0].quantity")))
                .body("status", equalTo("PENDING"))
                .body("items", hasSize(1));
    }

    @Test
    void createsOrderAtUpperLimits() {
        signUpAndLogIn();
        Response product = createProduct();

        Response order = api()
                .body(bodyToCreateOrder(product)
                        .with("items", Collections.nCopies(20,
                                object().with("productId", product.path("id")).with("quantity", 2)))
                        .toJson())
                .post("/api/v1/orders");

        order.then().statusCode(201).contentType(JSON).body(matchesSchema("Order")).body("status", equalTo("PENDING"));
    }

    @Test
    void createsOrderAtLowerLimits() {
        signUpAndLogIn();
        Response product = createProduct();

        Response order = api().body(bodyToCreateOrder(product).withNested(List.of("items", 0, "quantity"), 1).toJson())
                .post("/api/v1/orders");

        order.then()
                .statusCode(201)
                .contentType(JSON)
                .body(matchesSchema("Order"))
                .body("items[0].productId", equalTo(sent(order).get("items[0].productId")))
                .body("items[0].quantity", equalTo(sent(order).get("items[0].quantity")))
                .body("status", equalTo("PENDING"));
    }

    @Test
    void refusesToCreateOrderWithoutItems() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToCreateOrder(product).without("items").toJson()).post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("items"));
    }

    @Test
    void refusesToCreateOrderWithItemsQuantityBelowMinimum() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToCreateOrder(product).withNested(List.of("items", 0, "quantity"), 0).toJson())
                .post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("quantity"));
    }

    @Test
    void refusesToCreateOrderWithNonNumericItemsQuantity() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api()
                .body(bodyToCreateOrder(product).withNested(List.of("items", 0, "quantity"), "not a number").toJson())
                .post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("quantity"));
    }

    @Test
    void refusesToCreateOrderWithMalformedItemsProductId() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api()
                .body(bodyToCreateOrder(product).withNested(List.of("items", 0, "productId"), "???").toJson())
                .post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("productId"));
    }

    @Test
    void refusesToCreateOrderWithItemsQuantityAboveMaximum() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api()
                .body(bodyToCreateOrder(product).withNested(List.of("items", 0, "quantity"), 100).toJson())
                .post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("quantity"));
    }

    @Test
    void refusesToCreateOrderWithEmptyItems() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToCreateOrder(product).with("items", List.of()).toJson())
                .post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("items"));
    }

    @Test
    void refusesToCreateOrderWithTooManyItems() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api()
                .body(bodyToCreateOrder(product)
                        .with("items", Collections.nCopies(21,
                                object().with("productId", product.path("id")).with("quantity", 2)))
                        .toJson())
                .post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("items"));
    }

    @Test
    void refusesToCreateOrderWithoutItemsProductId() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToCreateOrder(product).without("items", 0, "productId").toJson())
                .post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("productId"));
    }

    @Test
    void refusesToCreateOrderWithoutItemsQuantity() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToCreateOrder(product).without("items", 0, "quantity").toJson())
                .post("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("quantity"));
    }

    @Test
    void refusesToCreateOrderWithUnknownProductId() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api()
                .body(bodyToCreateOrder(product).withNested(List.of("items", 0, "productId"), uuid()).toJson())
                .post("/api/v1/orders");

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToCreateOrderWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = anonymous().body(bodyToCreateOrder(product).toJson()).post("/api/v1/orders");

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void staffCanCreateOrder() {
        signUpAndLogIn();
        Response product = createProduct();

        api(staff()).body(bodyToCreateOrder(product).toJson()).post("/api/v1/orders").then().statusCode(201);
    }

    @Test
    void listsOrders() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response orders = api().get("/api/v1/orders");

        orders.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("OrderPage"))
                .body("items", hasSize(greaterThan(0)));
        assertThat(orders.jsonPath().getList("items")).doesNotHaveDuplicates();
        JsonPath listed = findEntry(orders.jsonPath().getList("items"), "id", order.path("id"));
        assertEquivalent(listed.get("$"), order.path("$"));
    }

    @Test
    void refusesToListOrdersWithPageBelowMinimum() {
        signUpAndLogIn();

        Response error = api().queryParam("page", 0).get("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("page"));
    }

    @Test
    void refusesToListOrdersWithNonNumericPage() {
        signUpAndLogIn();

        Response error = api().queryParam("page", "not a number").get("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("page"));
    }

    @Test
    void refusesToListOrdersWithSizeAboveMaximum() {
        signUpAndLogIn();

        Response error = api().queryParam("size", 101).get("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListOrdersWithSizeBelowMinimum() {
        signUpAndLogIn();

        Response error = api().queryParam("size", 0).get("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListOrdersWithNonNumericSize() {
        signUpAndLogIn();

        Response error = api().queryParam("size", "not a number").get("/api/v1/orders");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListOrdersWithoutCredentials() {
        anonymous().get("/api/v1/orders").then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void listsNewestOrdersFirst() {
        signUpAndLogIn();
        Response product = createProduct();
        Response oldest = createOrder(product);
        Response middle = createOrder(product);
        Response newest = createOrder(product);

        Response listed = api().get("/api/v1/orders");
        listed.then().statusCode(200);
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).containsSubsequence(newest.<Object>path("id"), middle.<Object>path("id"),
                oldest.<Object>path("id"));
    }

    @Test
    void pagesThroughOrders() {
        signUpAndLogIn();
        Response product = createProduct();
        Response first = createOrder(product);
        Response second = createOrder(product);
        Response third = createOrder(product);

        Response firstPage = api().queryParam("size", 2).queryParam("page", 1).get("/api/v1/orders");
        firstPage.then().statusCode(200).body("items", hasSize(2)).body("total", equalTo(3));

        Response secondPage = api().queryParam("size", 2).queryParam("page", 2).get("/api/v1/orders");
        secondPage.then().statusCode(200).body("items", hasSize(greaterThan(0)));

        Response doublePage = api().queryParam("size", 4).queryParam("page", 1).get("/api/v1/orders");
        doublePage.then().statusCode(200);
        List<Object> ids = doublePage.jsonPath().getList("items.id");
        assertThat(ids).isEqualTo(Stream.of(firstPage.jsonPath().getList("items.id"),
                secondPage.jsonPath().getList("items.id"))
                .flatMap(List::stream)
                .toList());
        assertThat(ids).contains(first.<Object>path("id"), second.<Object>path("id"), third.<Object>path("id"));
    }

    @Test
    void keepsOrdersFromOtherUsers() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        switchUser();
        signUpAndLogIn();

        Response listed = api().get("/api/v1/orders");
        listed.then().statusCode(200).contentType(JSON).body(matchesSchema("OrderPage"));
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).doesNotContain(order.<Object>path("id"));
    }

    @Test
    void staffCanListOrders() {
        signUpAndLogIn();
        Response product = createProduct();
        createOrder(product);

        api(staff()).get("/api/v1/orders").then().statusCode(200);
    }

    @Test
    void getsOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response fetched = api().get("/api/v1/orders/{orderId}", order.jsonPath().getString("id"));

        fetched.then().statusCode(200).contentType(JSON).body(matchesSchema("Order"));
        assertEquivalent(fetched.path("$"), order.path("$"));
    }

    @Test
    void cannotGetUnknownOrder() {
        signUpAndLogIn();

        Response error = api().get("/api/v1/orders/{orderId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToGetOrderWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response error = anonymous().get("/api/v1/orders/{orderId}", order.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotGetOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        switchUser();
        signUpAndLogIn();

        Response error = api().get("/api/v1/orders/{orderId}", order.jsonPath().getString("id"));

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void staffCannotGetOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        api(staff()).get("/api/v1/orders/{orderId}", order.jsonPath().getString("id")).then().statusCode(404);
    }

    @Test
    void cancelsOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response updated = api().post("/api/v1/orders/{orderId}/cancel", order.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Order"))
                .body("status", equalTo("CANCELLED"));
        assertEquivalent(updated.path("$"), order.path("$"), "shippingCents", "status", "totalCents");

        Response fetched = api().get("/api/v1/orders/{orderId}", order.jsonPath().getString("id"));
        fetched.then().statusCode(200).contentType(JSON).body(matchesSchema("Order"));
        assertEquivalent(fetched.path("$"), updated.path("$"), "shippingCents", "totalCents");
    }

    @Test
    void refusesToCancelOrderTwice() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        cancelOrder(order);

        Response error = api().post("/api/v1/orders/{orderId}/cancel", order.jsonPath().getString("id"));

        error.then().statusCode(409).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void cannotCancelUnknownOrder() {
        signUpAndLogIn();

        Response error = api().post("/api/v1/orders/{orderId}/cancel", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToCancelOrderWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response error = anonymous().post("/api/v1/orders/{orderId}/cancel", order.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotCancelOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        switchUser();
        signUpAndLogIn();

        Response error = api().post("/api/v1/orders/{orderId}/cancel", order.jsonPath().getString("id"));

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToCancelOrderAfterShippingOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        createPayment(order);
        shipOrder(order);

        api().post("/api/v1/orders/{orderId}/cancel", order.jsonPath().getString("id")).then().statusCode(409);
    }

    @Test
    void staffCannotCancelOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        api(staff()).post("/api/v1/orders/{orderId}/cancel", order.jsonPath().getString("id")).then().statusCode(404);
    }

    @Test
    void shipsOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        createPayment(order);

        Response updated = api(staff()).post("/api/v1/orders/{orderId}/ship", order.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Order"))
                .body("status", equalTo("SHIPPED"));
        assertEquivalent(updated.path("$"), order.path("$"), "shippingCents", "status", "totalCents");

        Response fetched = api().get("/api/v1/orders/{orderId}", order.jsonPath().getString("id"));
        fetched.then().statusCode(200).contentType(JSON).body(matchesSchema("Order"));
        assertEquivalent(fetched.path("$"), updated.path("$"), "shippingCents", "totalCents");
    }

    @Test
    void refusesToShipOrderTwice() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        createPayment(order);
        shipOrder(order);

        Response error = api(staff()).post("/api/v1/orders/{orderId}/ship", order.jsonPath().getString("id"));

        error.then().statusCode(409).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void cannotShipUnknownOrder() {
        signUpAndLogIn();

        Response error = api(staff()).post("/api/v1/orders/{orderId}/ship", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToShipOrderWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        createPayment(order);

        Response error = anonymous().post("/api/v1/orders/{orderId}/ship", order.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToShipOrderBeforeCreatingPayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        api(staff()).post("/api/v1/orders/{orderId}/ship", order.jsonPath().getString("id")).then().statusCode(409);
    }

    @Test
    void customerCannotShipOrder() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        createPayment(order);

        Response error = api().post("/api/v1/orders/{orderId}/ship", order.jsonPath().getString("id"));
        error.then().statusCode(403).contentType(JSON).body(matchesSchema("Error"));
    }
}

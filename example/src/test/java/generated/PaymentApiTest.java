package generated;

import static generated.ApiAssertions.assertEquivalent;
import static generated.ApiAssertions.findEntry;
import static generated.ApiAssertions.matchesSchema;
import static generated.RandomData.uuid;
import static io.restassured.http.ContentType.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;
import static org.hamcrest.Matchers.hasSize;

import io.restassured.path.json.JsonPath;
import io.restassured.response.Response;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class PaymentApiTest extends ApiSteps {
    @Test
    void createsPayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response payment = api().body(bodyToCreatePayment(order).toJson()).post("/api/v1/payments");

        payment.then()
                .statusCode(201)
                .contentType(JSON)
                .body(matchesSchema("Payment"))
                .body("orderId", equalTo(sent(payment).get("orderId")))
                .body("method", equalTo(sent(payment).get("method")))
                .body("status", equalTo("CAPTURED"));
    }

    @Test
    void refusesToCreatePaymentWithoutOrderId() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response error = api().body(bodyToCreatePayment(order).without("orderId").toJson()).post("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("orderId"));
    }

    @Test
    void refusesToCreatePaymentWithUnknownMethod() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response error = api().body(bodyToCreatePayment(order).with("method", "no-such-value").toJson())
                .post("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("method"));
    }

    @Test
    void refusesToCreatePaymentWithMalformedOrderId() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response error = api().body(bodyToCreatePayment(order).with("orderId", "???").toJson())
                .post("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("orderId"));
    }

    @Test
    void refusesToCreatePaymentWithoutMethod() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response error = api().body(bodyToCreatePayment(order).without("method").toJson()).post("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("method"));
    }

    @Test
    void refusesToCreatePaymentTwice() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        createPayment(order);

        Response error = api().body(bodyToCreatePayment(order).toJson()).post("/api/v1/payments");

        error.then().statusCode(409).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToCreatePaymentWithUnknownOrderId() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response error = api().body(bodyToCreatePayment(order).with("orderId", uuid()).toJson())
                .post("/api/v1/payments");

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToCreatePaymentWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        Response error = anonymous().body(bodyToCreatePayment(order).toJson()).post("/api/v1/payments");

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void staffCannotCreatePayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);

        api(staff()).body(bodyToCreatePayment(order).toJson()).post("/api/v1/payments").then().statusCode(404);
    }

    @Test
    void listsPayments() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);

        Response payments = api().get("/api/v1/payments");

        payments.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("PaymentPage"))
                .body("items", hasSize(greaterThan(0)));
        assertThat(payments.jsonPath().getList("items")).doesNotHaveDuplicates();
        JsonPath listed = findEntry(payments.jsonPath().getList("items"), "id", payment.path("id"));
        assertEquivalent(listed.get("$"), payment.path("$"));
    }

    @Test
    void refusesToListPaymentsWithPageBelowMinimum() {
        signUpAndLogIn();

        Response error = api().queryParam("page", 0).get("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("page"));
    }

    @Test
    void refusesToListPaymentsWithNonNumericPage() {
        signUpAndLogIn();

        Response error = api().queryParam("page", "not a number").get("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("page"));
    }

    @Test
    void refusesToListPaymentsWithSizeAboveMaximum() {
        signUpAndLogIn();

        Response error = api().queryParam("size", 101).get("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListPaymentsWithSizeBelowMinimum() {
        signUpAndLogIn();

        Response error = api().queryParam("size", 0).get("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListPaymentsWithNonNumericSize() {
        signUpAndLogIn();

        Response error = api().queryParam("size", "not a number").get("/api/v1/payments");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListPaymentsWithoutCredentials() {
        anonymous().get("/api/v1/payments").then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void listsNewestPaymentsFirst() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response oldest = createPayment(order);
        Response created = createOrder(product);
        Response middle = createPayment(created);
        Response createdOrder = createOrder(product);
        Response newest = createPayment(createdOrder);

        Response listed = api().get("/api/v1/payments");
        listed.then().statusCode(200);
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).containsSubsequence(newest.<Object>path("id"), middle.<Object>path("id"),
                oldest.<Object>path("id"));
    }

    @Test
    void pagesThroughPayments() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response first = createPayment(order);
        Response created = createOrder(product);
        Response second = createPayment(created);
        Response createdOrder = createOrder(product);
        Response third = createPayment(createdOrder);

        Response firstPage = api().queryParam("size", 2).queryParam("page", 1).get("/api/v1/payments");
        firstPage.then().statusCode(200).body("items", hasSize(2)).body("total", equalTo(3));

        Response secondPage = api().queryParam("size", 2).queryParam("page", 2).get("/api/v1/payments");
        secondPage.then().statusCode(200).body("items", hasSize(greaterThan(0)));

        Response doublePage = api().queryParam("size", 4).queryParam("page", 1).get("/api/v1/payments");
        doublePage.then().statusCode(200);
        List<Object> ids = doublePage.jsonPath().getList("items.id");
        assertThat(ids).isEqualTo(Stream.of(firstPage.jsonPath().getList("items.id"),
                secondPage.jsonPath().getList("items.id"))
                .flatMap(List::stream)
                .toList());
        assertThat(ids).contains(first.<Object>path("id"), second.<Object>path("id"), third.<Object>path("id"));
    }

    @Test
    void keepsPaymentsFromOtherUsers() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);
        switchUser();
        signUpAndLogIn();

        Response listed = api().get("/api/v1/payments");
        listed.then().statusCode(200).contentType(JSON).body(matchesSchema("PaymentPage"));
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).doesNotContain(payment.<Object>path("id"));
    }

    @Test
    void staffCanListPayments() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        createPayment(order);

        api(staff()).get("/api/v1/payments").then().statusCode(200);
    }

    @Test
    void getsPayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);

        Response fetched = api().get("/api/v1/payments/{paymentId}", payment.jsonPath().getString("id"));

        fetched.then().statusCode(200).contentType(JSON).body(matchesSchema("Payment"));
        assertEquivalent(fetched.path("$"), payment.path("$"));
    }

    @Test
    void cannotGetUnknownPayment() {
        signUpAndLogIn();

        Response error = api().get("/api/v1/payments/{paymentId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToGetPaymentWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);

        Response error = anonymous().get("/api/v1/payments/{paymentId}", payment.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotGetPayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);
        switchUser();
        signUpAndLogIn();

        Response error = api().get("/api/v1/payments/{paymentId}", payment.jsonPath().getString("id"));

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void staffCannotGetPayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);

        api(staff()).get("/api/v1/payments/{paymentId}", payment.jsonPath().getString("id")).then().statusCode(404);
    }

    @Test
    void refundsPayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);

        Response updated = api().post("/api/v1/payments/{paymentId}/refund", payment.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Payment"))
                .body("status", equalTo("REFUNDED"));
        assertEquivalent(updated.path("$"), payment.path("$"), "cents", "status");

        Response fetched = api().get("/api/v1/payments/{paymentId}", payment.jsonPath().getString("id"));
        fetched.then().statusCode(200).contentType(JSON).body(matchesSchema("Payment"));
        assertEquivalent(fetched.path("$"), updated.path("$"), "cents");
    }

    @Test
    void refusesToRefundPaymentTwice() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);
        refundPayment(payment);

        Response error = api().post("/api/v1/payments/{paymentId}/refund", payment.jsonPath().getString("id"));

        error.then().statusCode(409).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void cannotRefundUnknownPayment() {
        signUpAndLogIn();

        Response error = api().post("/api/v1/payments/{paymentId}/refund", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToRefundPaymentWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);

        Response error = anonymous().post("/api/v1/payments/{paymentId}/refund", payment.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotRefundPayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);
        switchUser();
        signUpAndLogIn();

        Response error = api().post("/api/v1/payments/{paymentId}/refund", payment.jsonPath().getString("id"));

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void staffCannotRefundPayment() {
        signUpAndLogIn();
        Response product = createProduct();
        Response order = createOrder(product);
        Response payment = createPayment(order);

        Response error = api(staff()).post("/api/v1/payments/{paymentId}/refund", payment.jsonPath().getString("id"));
        error.then().statusCode(404);
    }
}

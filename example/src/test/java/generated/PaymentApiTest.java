package generated;

import static generated.TestData.uuid;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class PaymentApiTest extends ApiFixtures {
    @Test
    void createsPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply payment = post("/api/v1/payments").body(Bodies.toCreatePayment(order)).expect(201);

        assertThat(payment).conformsTo(Schemas::payment);
        assertThat(payment.at("status")).isEqualTo("CAPTURED");
        assertThat(payment).agreesWith(payment.sent(), "orderId", "method");
    }

    @Test
    void refusesToCreatePaymentWithoutOrderId() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = post("/api/v1/payments").body(Bodies.toCreatePayment(order).without("orderId")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("orderId");
    }

    @Test
    void refusesToCreatePaymentWithUnknownMethod() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = post("/api/v1/payments")
                .body(Bodies.toCreatePayment(order).with("method", "no-such-value"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("method");
    }

    @Test
    void refusesToCreatePaymentWithMalformedOrderId() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = post("/api/v1/payments").body(Bodies.toCreatePayment(order).with("orderId", "???")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("orderId");
    }

    @Test
    void refusesToCreatePaymentWithoutMethod() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = post("/api/v1/payments").body(Bodies.toCreatePayment(order).without("method")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("method");
    }

    @Test
    void refusesToCreatePaymentTwice() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);

        Reply error = post("/api/v1/payments").body(Bodies.toCreatePayment(order)).expect(409);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToCreatePaymentWithUnknownOrderId() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = post("/api/v1/payments").body(Bodies.toCreatePayment(order).with("orderId", uuid())).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToCreatePaymentWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = post("/api/v1/payments").withoutCredentials().body(Bodies.toCreatePayment(order)).expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void staffCannotCreatePayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        post("/api/v1/payments").as(staff()).body(Bodies.toCreatePayment(order)).expect(404);
    }

    @Test
    void listsPayments() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        Reply payments = get("/api/v1/payments").expect(200);

        assertThat(payments).conformsTo(Schemas::paymentPage);
        assertThat(payments).hasNonEmptyFields("items");
        assertThat(payments.at("items")).hasNoDuplicates();
        Json listed = payments.at("items[]").find("id", payment.at("id"));
        assertThat(listed).matches(payment);
    }

    @Test
    void refusesToListPaymentsWithPageBelowMinimum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/payments").query("page", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
    }

    @Test
    void refusesToListPaymentsWithNonNumericPage() {
        signUpAndLogIn();

        Reply error = get("/api/v1/payments").query("page", "not a number").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
    }

    @Test
    void refusesToListPaymentsWithSizeAboveMaximum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/payments").query("size", 101).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListPaymentsWithSizeBelowMinimum() {
        signUpAndLogIn();

        Reply error = get("/api/v1/payments").query("size", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListPaymentsWithNonNumericSize() {
        signUpAndLogIn();

        Reply error = get("/api/v1/payments").query("size", "not a number").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListPaymentsWithoutCredentials() {
        Reply error = get("/api/v1/payments").withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void listsNewestPaymentsFirst() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply oldest = createPayment(order);
        Reply created = createOrder(product);
        Reply middle = createPayment(created);
        Reply createdOrder = createOrder(product);
        Reply newest = createPayment(createdOrder);

        Reply listed = get("/api/v1/payments").expect(200);
        assertThat(listed.at("items[].id")).containsSubsequence(newest.at("id"), middle.at("id"), oldest.at("id"));
    }

    @Test
    void pagesThroughPayments() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply first = createPayment(order);
        Reply created = createOrder(product);
        Reply second = createPayment(created);
        Reply createdOrder = createOrder(product);
        Reply third = createPayment(createdOrder);

        Reply firstPage = get("/api/v1/payments").query("size", 2).query("page", 1).expect(200);
        assertThat(firstPage.at("items")).hasSize(2);
        assertThat(firstPage.at("total")).isEqualTo(3);

        Reply secondPage = get("/api/v1/payments").query("size", 2).query("page", 2).expect(200);
        assertThat(secondPage.at("items")).isNotEmpty();

        Reply doublePage = get("/api/v1/payments").query("size", 4).query("page", 1).expect(200);
        assertThat(doublePage.at("items[].id"))
                .consistsOf(firstPage.at("items[].id"), secondPage.at("items[].id"))
                .contains(first.at("id"), second.at("id"), third.at("id"));
    }

    @Test
    void keepsPaymentsFromOtherUsers() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);
        switchUser();
        signUpAndLogIn();

        Reply listed = get("/api/v1/payments").expect(200);
        assertThat(listed).conformsTo(Schemas::paymentPage);
        assertThat(listed.at("items[].id")).doesNotContain(payment.at("id"));
    }

    @Test
    void staffCanListPayments() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        createPayment(order);

        get("/api/v1/payments").as(staff()).expect(200);
    }

    @Test
    void getsPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        Reply fetched = get("/api/v1/payments/{paymentId}", payment.at("id")).expect(200);

        assertThat(fetched).conformsTo(Schemas::payment);
        assertThat(fetched).matches(payment);
    }

    @Test
    void cannotGetUnknownPayment() {
        signUpAndLogIn();

        Reply error = get("/api/v1/payments/{paymentId}", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToGetPaymentWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        Reply error = get("/api/v1/payments/{paymentId}", payment.at("id")).withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotGetPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);
        switchUser();
        signUpAndLogIn();

        Reply error = get("/api/v1/payments/{paymentId}", payment.at("id")).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void staffCannotGetPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        get("/api/v1/payments/{paymentId}", payment.at("id")).as(staff()).expect(404);
    }

    @Test
    void refundsPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        Reply updated = post("/api/v1/payments/{paymentId}/refund", payment.at("id")).expect(200);

        assertThat(updated).conformsTo(Schemas::payment);
        assertThat(updated).matchesExcept(payment, "cents", "status");
        assertThat(updated.at("status")).isEqualTo("REFUNDED");

        Reply fetched = get("/api/v1/payments/{paymentId}", payment.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::payment);
        assertThat(fetched).matchesExcept(updated, "cents");
    }

    @Test
    void refusesToRefundPaymentTwice() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);
        refundPayment(payment);

        Reply error = post("/api/v1/payments/{paymentId}/refund", payment.at("id")).expect(409);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void cannotRefundUnknownPayment() {
        signUpAndLogIn();

        Reply error = post("/api/v1/payments/{paymentId}/refund", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToRefundPaymentWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        Reply error = post("/api/v1/payments/{paymentId}/refund", payment.at("id")).withoutCredentials().expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotRefundPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);
        switchUser();
        signUpAndLogIn();

        Reply error = post("/api/v1/payments/{paymentId}/refund", payment.at("id")).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void staffCannotRefundPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        post("/api/v1/payments/{paymentId}/refund", payment.at("id")).as(staff()).expect(404);
    }
}

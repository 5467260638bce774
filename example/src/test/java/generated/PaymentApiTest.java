package generated;

import static generated.TestData.uuid;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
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
        assertThat(payment.at("amount.cents")).isEqualTo(4493);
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
    void refusesToCreatePaymentWithAListAsOrderId() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);

        Reply error = post("/api/v1/payments")
                .body(Bodies.toCreatePayment(order).with("orderId", List.of(1, 2)))
                .expect(400);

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
    void listsPayments() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        Reply payments = get("/api/v1/payments").expect(200);

        assertThat(payments).conformsTo(Schemas::paymentPage);
        assertThat(payments.at("items")).hasNoDuplicates();
        assertThat(payments.at("page")).isEqualTo(1);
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
    void refundsPayment() {
        signUpAndLogIn();
        Reply product = createProduct();
        Reply order = createOrder(product);
        Reply payment = createPayment(order);

        Reply updated = post("/api/v1/payments/{paymentId}/refund", payment.at("id")).expect(200);

        assertThat(updated).conformsTo(Schemas::payment);
        assertThat(updated).matchesExcept(payment, "status");
        assertThat(updated.at("status")).isEqualTo("REFUNDED");

        Reply fetched = get("/api/v1/payments/{paymentId}", payment.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::payment);
        assertThat(fetched).matches(updated);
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
}

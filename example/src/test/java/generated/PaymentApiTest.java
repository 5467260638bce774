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
        assertThat(payment.at("orderId")).isEqualTo(order.at("id"));
        assertThat(payment.at("status")).isEqualTo("CAPTURED");
        assertThat(payment.at("amount.cents")).isEqualTo(4493);
        assertThat(payment).agreesWith(payment.sent(), "method");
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
        Json listed = payments.at("items[]").find("id", payment.at("id"));
        assertThat(listed.at("orderId")).isEqualTo(order.at("id"));
        assertThat(listed.at("status")).isEqualTo("CAPTURED");
        assertThat(listed.at("amount.cents")).isEqualTo(4493);
        assertThat(listed).agreesWith(payment.sent(), "method");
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
        assertThat(fetched.at("orderId")).isEqualTo(order.at("id"));
        assertThat(fetched.at("id")).isEqualTo(payment.at("id"));
        assertThat(fetched.at("status")).isEqualTo("CAPTURED");
        assertThat(fetched.at("amount.cents")).isEqualTo(4493);
        assertThat(fetched).agreesWith(payment.sent(), "method");
    }

    @Test
    void cannotGetUnknownPayment() {
        signUpAndLogIn();

        Reply error = get("/api/v1/payments/{paymentId}", uuid()).expect(404);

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
        assertThat(updated.at("orderId")).isEqualTo(order.at("id"));
        assertThat(updated.at("id")).isEqualTo(payment.at("id"));
        assertThat(updated.at("status")).isEqualTo("REFUNDED");
        assertThat(updated.at("amount.cents")).isEqualTo(4493);
        assertThat(updated).agreesWith(payment.sent(), "method");

        Reply fetched = get("/api/v1/payments/{paymentId}", payment.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::payment);
        assertThat(fetched.at("orderId")).isEqualTo(order.at("id"));
        assertThat(fetched.at("id")).isEqualTo(payment.at("id"));
        assertThat(fetched.at("status")).isEqualTo("REFUNDED");
        assertThat(fetched.at("amount.cents")).isEqualTo(4493);
        assertThat(fetched).agreesWith(payment.sent(), "method");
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
}

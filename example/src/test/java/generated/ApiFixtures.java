package generated;

import static generated.TestData.object;
import static org.assertj.core.api.Assertions.assertThat;

/** The set-up that tests share. Each step makes data of its own. */
abstract class ApiFixtures extends ApiClient {
    void logInAsStaff() {
        Reply login = post("/api/v1/auth/login")
                .body(object()
                        .with("email", setting("api.staff.login.email", "API_STAFF_LOGIN_EMAIL"))
                        .with("password", setting("api.staff.login.password", "API_STAFF_LOGIN_PASSWORD")))
                .expect(200);
        assertThat(login.at("token")).isString().isNotEmpty();
        assertThat(login.at("userId")).isString().isNotEmpty();
        authenticate("Authorization", "Bearer " + login.at("token").asText());
        renewCredentialsWith(this::logInAsStaff);
    }

    Credentials staff() {
        return credentialsOf("staff", this::logInAsStaff);
    }

    Reply signUpAndLogIn() {
        Reply user = createUser();
        logIn(user);
        return user;
    }

    Reply logIn(Reply user) {
        Reply session = post("/api/v1/auth/login").body(Bodies.toLogIn(user)).expect(200);
        authenticate("Authorization", "Bearer " + session.at("token").asText());
        renewCredentialsWith(() -> logIn(user));
        assertThat(session).conformsTo(Schemas::session);
        return session;
    }

    Reply createUser() {
        return createUser(Bodies.toCreateUser());
    }

    Reply createUser(Fields body) {
        Reply user = post("/api/v1/users").body(body).expect(201);
        requireOwn(user, "email");
        deleteAfterTest("/api/v1/users/{userId}", user.at("id"));
        assertThat(user).conformsTo(Schemas::user);
        return user;
    }

    Reply createProduct() {
        return createProduct(Bodies.toCreateProduct());
    }

    Reply createProduct(Fields body) {
        Reply product = post("/api/v1/products").body(body).expect(201);
        requireOwn(product, "name");
        deleteAfterTest("/api/v1/products/{productId}", product.at("id"));
        assertThat(product).conformsTo(Schemas::product);
        return product;
    }

    Reply createOrder(Reply product) {
        Reply order = post("/api/v1/orders").body(Bodies.toCreateOrder(product)).expect(201);
        assertThat(order).conformsTo(Schemas::order);
        return order;
    }

    Reply cancelOrder(Reply order) {
        Reply updated = post("/api/v1/orders/{orderId}/cancel", order.at("id")).expect(200);
        assertThat(updated).conformsTo(Schemas::order);
        return updated;
    }

    Reply shipOrder(Reply order) {
        Reply updated = post("/api/v1/orders/{orderId}/ship", order.at("id")).as(staff()).expect(200);
        assertThat(updated).conformsTo(Schemas::order);
        return updated;
    }

    Reply createPayment(Reply order) {
        Reply payment = post("/api/v1/payments").body(Bodies.toCreatePayment(order)).expect(201);
        assertThat(payment).conformsTo(Schemas::payment);
        return payment;
    }

    Reply refundPayment(Reply payment) {
        Reply updated = post("/api/v1/payments/{paymentId}/refund", payment.at("id")).expect(200);
        assertThat(updated).conformsTo(Schemas::payment);
        return updated;
    }
}

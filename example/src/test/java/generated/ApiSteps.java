package generated;

import static generated.ApiAssertions.matchesSchema;
import static generated.JsonBody.object;
import static io.restassured.http.ContentType.JSON;
import static org.hamcrest.Matchers.equalTo;

import io.restassured.response.Response;

/** The set-up that tests share. Each step makes data of its own. */
abstract class ApiSteps extends RequestBodies {
    void logInAsStaff() {
        Response login = api()
                .body(object()
                        .with("email", setting("api.staff.login.email", "API_STAFF_LOGIN_EMAIL"))
                        .with("password", setting("api.staff.login.password", "API_STAFF_LOGIN_PASSWORD"))
                        .toJson())
                .post("/api/v1/auth/login");
        login.then().statusCode(200).contentType(JSON).body(matchesSchema("LoginReply"));
        authenticate("Authorization", "Bearer " + login.jsonPath().getString("token"));
        renewCredentialsWith(this::logInAsStaff);
    }

    ApiUser staff() {
        return credentialsOf("staff", this::logInAsStaff);
    }

    Response signUpAndLogIn() {
        Response user = createUser();
        logIn(user);
        return user;
    }

    Response logIn(Response user) {
        Response session = api().body(bodyToLogIn(user).toJson()).post("/api/v1/auth/login");
        session.then().statusCode(200);
        authenticate("Authorization", "Bearer " + session.jsonPath().getString("token"));
        renewCredentialsWith(() -> logIn(user));
        session.then().contentType(JSON).body(matchesSchema("Session"));
        return session;
    }

    Response createUser() {
        return createUser(bodyToCreateUser());
    }

    Response createUser(JsonBody body) {
        Response user = api().body(body.toJson()).post("/api/v1/users");
        user.then().statusCode(201).body("email", equalTo(sent(user).get("email")));
        deleteAfterTest("/api/v1/users/{userId}", user.jsonPath().getString("id"));
        user.then().contentType(JSON).body(matchesSchema("User"));
        return user;
    }

    Response createProduct() {
        return createProduct(bodyToCreateProduct());
    }

    Response createProduct(JsonBody body) {
        Response product = api().body(body.toJson()).post("/api/v1/products");
        product.then().statusCode(201).body("name", equalTo(sent(product).get("name")));
        deleteAfterTest("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        product.then().contentType(JSON).body(matchesSchema("Product"));
        return product;
    }

    Response createOrder(Response product) {
        Response order = api().body(bodyToCreateOrder(product).toJson()).post("/api/v1/orders");
        order.then().statusCode(201).contentType(JSON).body(matchesSchema("Order"));
        return order;
    }

    Response cancelOrder(Response order) {
        Response updated = api().post("/api/v1/orders/{orderId}/cancel", order.jsonPath().getString("id"));
        updated.then().statusCode(200).contentType(JSON).body(matchesSchema("Order"));
        return updated;
    }

    Response shipOrder(Response order) {
        Response updated = api(staff()).post("/api/v1/orders/{orderId}/ship", order.jsonPath().getString("id"));
        updated.then().statusCode(200).contentType(JSON).body(matchesSchema("Order"));
        return updated;
    }

    Response createPayment(Response order) {
        Response payment = api().body(bodyToCreatePayment(order).toJson()).post("/api/v1/payments");
        payment.then().statusCode(201).contentType(JSON).body(matchesSchema("Payment"));
        return payment;
    }

    Response refundPayment(Response payment) {
        Response updated = api().post("/api/v1/payments/{paymentId}/refund", payment.jsonPath().getString("id"));
        updated.then().statusCode(200).contentType(JSON).body(matchesSchema("Payment"));
        return updated;
    }
}

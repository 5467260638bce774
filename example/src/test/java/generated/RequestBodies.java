package generated;

import static generated.JsonBody.object;
import static generated.RandomData.unique;

import io.restassured.response.Response;
import java.util.List;

/** Valid request bodies that several tests start from. */
abstract class RequestBodies extends ApiTestBase {
    JsonBody bodyToLogIn(Response user) {
        return object().with("email", sent(user).get("email")).with("password", sent(user).get("password"));
    }

    JsonBody bodyToCreateUser() {
        return object()
                .with("email", unique("user") + "@example.com")
                .with("password", unique("Pw1!"))
                .with("name", unique("name"))
                .with("address",
                        object().with("street", unique("street")).with("city", unique("city")).with("country", "NL"));
    }

    JsonBody bodyToUpdateUser() {
        return object()
                .with("name", unique("name"))
                .with("address",
                        object().with("street", unique("street")).with("city", unique("city")).with("country", "US"));
    }

    JsonBody bodyToCreateProduct() {
        return object()
                .with("name", unique("name"))
                .with("category", "BOOKS")
                .with("priceCents", 1999)
                .with("tags", List.of(unique("tags")));
    }

    JsonBody bodyToReplaceProduct() {
        return object()
                .with("name", unique("name"))
                .with("category", "ELECTRONICS")
                .with("priceCents", 2)
                .with("tags", List.of(unique("tags")));
    }

    JsonBody bodyToUpdateProduct() {
        return object().with("name", unique("name")).with("tags", List.of(unique("tags")));
    }

    JsonBody bodyToCreateOrder(Response product) {
        return object().with("items", List.of(object().with("productId", product.path("id")).with("quantity", 2)));
    }

    JsonBody bodyToCreatePayment(Response order) {
        return object().with("orderId", order.path("id")).with("method", "CARD");
    }
}

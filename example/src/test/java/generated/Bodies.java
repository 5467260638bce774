package generated;

import static generated.TestData.object;
import static generated.TestData.unique;

import java.util.List;

/** Valid request bodies that several tests start from. */
final class Bodies {
    private Bodies() {}

    static Fields toLogIn(Reply user) {
        return object().with("email", user.sent().at("email")).with("password", user.sent().at("password"));
    }

    static Fields toCreateUser() {
        return object()
                .with("email", unique("user") + "@example.com")
                .with("password", unique("Pw1!"))
                .with("name", unique("name"))
                .with("address",
                        object().with("street", unique("street")).with("city", unique("city")).with("country", "NL"));
    }

    static Fields toUpdateUser() {
        return object()
                .with("name", unique("name"))
                .with("address",
                        object().with("street", unique("street")).with("city", unique("city")).with("country", "US"));
    }

    static Fields toCreateProduct() {
        return object()
                .with("name", unique("name"))
                .with("category", "BOOKS")
                .with("priceCents", 1999)
                .with("tags", List.of(unique("tags")));
    }

    static Fields toReplaceProduct() {
        return object()
                .with("name", unique("name"))
                .with("category", "ELECTRONICS")
                .with("priceCents", 2)
                .with("tags", List.of(unique("tags")));
    }

    static Fields toUpdateProduct() {
        return object().with("name", unique("name")).with("tags", List.of(unique("tags")));
    }

    static Fields toCreateOrder(Reply product) {
        return object().with("items", List.of(object().with("productId", product.at("id")).with("quantity", 2)));
    }

    static Fields toCreatePayment(Reply order) {
        return object().with("orderId", order.at("id")).with("method", "CARD");
    }
}

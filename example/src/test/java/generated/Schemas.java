package generated;

import static org.assertj.core.api.Assertions.assertThat;

/** What holds for each kind of object in every reply. Fields that are not named here are free to appear. */
final class Schemas {
    private Schemas() {}

    static void address(Json address) {
        assertThat(address.at("street")).isString().isNotEmpty().hasLengthAtMost(100);
        assertThat(address.at("city")).isString().isNotEmpty().hasLengthAtMost(60);
        assertThat(address.at("country")).containsPattern("^[A-Z]{2}$");
    }

    static void error(Json error) {
        assertThat(error.at("message")).isString().isNotEmpty();
    }

    static void health(Json health) {
        assertThat(health.at("status")).isOneOf("up");
    }

    static void order(Json order) {
        assertThat(order.at("id")).isUuid();
        assertThat(order.at("status")).isOneOf("PENDING", "PAID", "SHIPPED", "CANCELLED", "REFUNDED");
        assertThat(order.at("items")).isArray().isNotEmpty();
        assertThat(order.at("items[]")).conformsTo(Schemas::orderItem);
        assertThat(order.at("shippingCents")).isInteger().isAtLeast(0);
        assertThat(order.at("totalCents")).isInteger().isAtLeast(1);
    }

    static void orderItem(Json item) {
        assertThat(item.at("productId")).isUuid();
        assertThat(item.at("quantity")).isInteger().isAtLeast(1).isAtMost(99);
        assertThat(item.at("priceCents")).isInteger().isAtLeast(1);
    }

    static void orderPage(Json page) {
        assertThat(page.at("items")).isArray();
        assertThat(page.at("items[]")).conformsTo(Schemas::order);
        assertThat(page.at("page")).isInteger().isAtLeast(1);
        assertThat(page.at("total")).isInteger().isAtLeast(0);
    }

    static void payment(Json payment) {
        assertThat(payment.at("id")).isUuid();
        assertThat(payment.at("orderId")).isUuid();
        assertThat(payment.at("method")).isOneOf("CARD", "BANK_TRANSFER", "WALLET");
        assertThat(payment.at("status")).isOneOf("CAPTURED", "REFUNDED");
        assertThat(payment.at("amount.cents")).isInteger().isAtLeast(1);
        assertThat(payment.at("amount.currency")).isOneOf("EUR");
    }

    static void paymentPage(Json page) {
        assertThat(page.at("items")).isArray();
        assertThat(page.at("items[]")).conformsTo(Schemas::payment);
        assertThat(page.at("page")).isInteger().isAtLeast(1);
        assertThat(page.at("total")).isInteger().isAtLeast(0);
    }

    static void product(Json product) {
        assertThat(product.at("id")).isUuid();
        assertThat(product.at("name")).isString().isNotEmpty();
        assertThat(product.at("category")).isOneOf("BOOKS", "ELECTRONICS", "GARDEN", "TOYS");
        assertThat(product.at("priceCents")).isInteger().isAtLeast(1).isAtMost(1000000);
        assertThat(product.at("tags")).isArray();
        assertThat(product.at("tags[]")).isString().isNotEmpty();
    }

    static void productPage(Json page) {
        assertThat(page.at("items")).isArray().isNotEmpty();
        assertThat(page.at("items[]")).conformsTo(Schemas::product);
        assertThat(page.at("page")).isInteger().isAtLeast(1);
        assertThat(page.at("total")).isInteger().isAtLeast(0);
    }

    static void session(Json session) {
        assertThat(session.at("token")).isString().isNotEmpty();
        assertThat(session.at("userId")).isUuid();
    }

    static void user(Json user) {
        assertThat(user.at("id")).isUuid();
        assertThat(user.at("email")).isEmail();
        assertThat(user.at("name")).isString().isNotEmpty();
        assertThat(user.at("address")).conformsTo(Schemas::address);
        assertThat(user.at("createdAt")).isDateTime();
    }

    static void userPage(Json page) {
        assertThat(page.at("items")).isArray().isNotEmpty();
        assertThat(page.at("items[]")).conformsTo(Schemas::userSummary);
        assertThat(page.at("page")).isInteger().isAtLeast(1);
        assertThat(page.at("total")).isInteger().isAtLeast(0);
    }

    static void userSummary(Json summary) {
        assertThat(summary.at("id")).isUuid();
        assertThat(summary.at("name")).isString().isNotEmpty();
    }

    static void validationError(Json error) {
        assertThat(error.at("message")).isString().isNotEmpty();
        assertThat(error.at("errors")).isArray().isNotEmpty();
        assertThat(error.at("errors[].field")).isString().isNotEmpty();
        assertThat(error.at("errors[].message")).isString().isNotEmpty();
    }
}

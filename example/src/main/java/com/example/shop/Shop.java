package com.example.shop;

import static io.javalin.apibuilder.ApiBuilder.get;
import static io.javalin.apibuilder.ApiBuilder.path;

import com.example.shop.orders.OrderRoutes;
import com.example.shop.orders.Orders;
import com.example.shop.payments.PaymentRoutes;
import com.example.shop.payments.Payments;
import com.example.shop.products.Catalog;
import com.example.shop.products.ProductRoutes;
import com.example.shop.users.Accounts;
import com.example.shop.users.Authenticator;
import com.example.shop.users.UserRoutes;
import com.example.shop.web.ApiException;
import com.example.shop.web.Json;
import io.javalin.Javalin;
import io.javalin.json.JavalinJackson;
import java.util.Map;
import org.slf4j.LoggerFactory;

/** The shop service that api-spec.yaml describes. Its data lives in memory. */
public final class Shop {
    private static final String HOST = "127.0.0.1";

    private Shop() {}

    public static void main(String[] args) {
        int port = Integer.parseInt(System.getenv().getOrDefault("PORT", "8080"));
        Javalin server = create().start(HOST, port);
        LoggerFactory.getLogger(Shop.class).info("Listening on http://{}:{}", HOST, server.port());
    }

    private static Javalin create() {
        var accounts = new Accounts();
        accounts.addStaff("staff@example.com", "demo-staff-Kq72");
        var authenticator = new Authenticator(accounts);
        var catalog = new Catalog();
        var orders = new Orders(catalog);
        var payments = new Payments(orders);

        return Javalin.create(config -> {
            config.jsonMapper(new JavalinJackson(Json.MAPPER, false));
            config.routes.exception(
                    ApiException.class, (error, ctx) -> ctx.status(error.status()).json(error.reply()));
            config.routes.apiBuilder(() -> path("/api/v1", () -> {
                get("/health", ctx -> ctx.json(Map.of("status", "up")));
                new UserRoutes(accounts, authenticator).addEndpoints();
                new ProductRoutes(catalog, authenticator).addEndpoints();
                new OrderRoutes(orders, authenticator).addEndpoints();
                new PaymentRoutes(payments, authenticator).addEndpoints();
            }));
        });
    }
}

package com.example.shop.orders;

import static io.javalin.apibuilder.ApiBuilder.get;
import static io.javalin.apibuilder.ApiBuilder.post;

import com.example.shop.users.Authenticator;
import com.example.shop.users.User;
import com.example.shop.web.Json;
import com.example.shop.web.Page;
import io.javalin.apibuilder.EndpointGroup;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;

public record OrderRoutes(Orders orders, Authenticator authenticator) implements EndpointGroup {
    @Override
    public void addEndpoints() {
        post("/orders", this::place);
        get("/orders", ctx -> ctx.json(Page.of(orders.list(authenticator.caller(ctx)), ctx)));
        get("/orders/{orderId}", ctx -> ctx.json(orders.get(authenticator.caller(ctx), ctx.pathParam("orderId"))));
        post("/orders/{orderId}/cancel", this::cancel);
        post("/orders/{orderId}/ship", this::ship);
    }

    private void place(Context ctx) {
        User buyer = authenticator.caller(ctx);
        ctx.status(HttpStatus.CREATED).json(orders.place(buyer, Json.body(ctx, OrderForm.class)));
    }

    private void cancel(Context ctx) {
        ctx.json(orders.move(authenticator.caller(ctx), ctx.pathParam("orderId"), Order.Status.CANCELLED));
    }

    private void ship(Context ctx) {
        authenticator.requireStaff(ctx);
        ctx.json(orders.ship(ctx.pathParam("orderId")));
    }
}

package com.example.shop.payments;

import static io.javalin.apibuilder.ApiBuilder.get;
import static io.javalin.apibuilder.ApiBuilder.post;

import com.example.shop.users.Authenticator;
import com.example.shop.users.User;
import com.example.shop.web.Json;
import com.example.shop.web.Page;
import io.javalin.apibuilder.EndpointGroup;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;

public record PaymentRoutes(Payments payments, Authenticator authenticator) implements EndpointGroup {
    @Override
    public void addEndpoints() {
        post("/payments", this::pay);
        get("/payments", ctx -> ctx.json(Page.of(payments.list(authenticator.caller(ctx)), ctx)));
        get("/payments/{paymentId}", this::show);
        post("/payments/{paymentId}/refund", this::refund);
    }

    private void pay(Context ctx) {
        User payer = authenticator.caller(ctx);
        ctx.status(HttpStatus.CREATED).json(payments.pay(payer, Json.body(ctx, PaymentForm.class)));
    }

    private void show(Context ctx) {
        ctx.json(payments.get(authenticator.caller(ctx), ctx.pathParam("paymentId")));
    }

    private void refund(Context ctx) {
        ctx.json(payments.refund(authenticator.caller(ctx), ctx.pathParam("paymentId")));
    }
}

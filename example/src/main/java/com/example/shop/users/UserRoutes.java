package com.example.shop.users;

import static io.javalin.apibuilder.ApiBuilder.delete;
import static io.javalin.apibuilder.ApiBuilder.get;
import static io.javalin.apibuilder.ApiBuilder.post;
import static io.javalin.apibuilder.ApiBuilder.put;

import com.example.shop.web.Json;
import com.example.shop.web.Page;
import io.javalin.apibuilder.EndpointGroup;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;

public record UserRoutes(Accounts accounts, Authenticator authenticator) implements EndpointGroup {
    @Override
    public void addEndpoints() {
        post("/auth/login", ctx -> ctx.json(authenticator.logIn(Json.body(ctx, Credentials.class))));
        get("/auth/me", ctx -> ctx.json(authenticator.caller(ctx)));
        post("/users", this::signUp);
        get("/users", this::list);
        get("/users/{userId}", this::show);
        put("/users/{userId}", this::update);
        delete("/users/{userId}", this::remove);
    }

    private void signUp(Context ctx) {
        ctx.status(HttpStatus.CREATED).json(accounts.signUp(Json.body(ctx, SignUp.class)));
    }

    private void list(Context ctx) {
        authenticator.requireStaff(ctx);
        ctx.json(Page.of(accounts.directory(), ctx));
    }

    private void show(Context ctx) {
        ctx.json(accounts.get(authenticator.caller(ctx), ctx.pathParam("userId")));
    }

    private void update(Context ctx) {
        User caller = authenticator.caller(ctx);
        ctx.json(accounts.update(caller, ctx.pathParam("userId"), Json.body(ctx, Profile.class)));
    }

    private void remove(Context ctx) {
        accounts.delete(authenticator.caller(ctx), ctx.pathParam("userId"));
        ctx.status(HttpStatus.NO_CONTENT);
    }
}

package com.example.shop.products;

import static io.javalin.apibuilder.ApiBuilder.delete;
import static io.javalin.apibuilder.ApiBuilder.get;
import static io.javalin.apibuilder.ApiBuilder.post;
import static io.javalin.apibuilder.ApiBuilder.put;

import com.example.shop.users.Authenticator;
import com.example.shop.users.User;
import com.example.shop.web.Json;
import com.example.shop.web.Page;
import com.example.shop.web.Query;
import io.javalin.apibuilder.EndpointGroup;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Optional;

public record ProductRoutes(Catalog catalog, Authenticator authenticator) implements EndpointGroup {
    @Override
    public void addEndpoints() {
        post("/products", this::add);
        get("/products", this::list);
        get("/products/{productId}", ctx -> ctx.json(catalog.get(ctx.pathParam("productId"))));
        put("/products/{productId}", this::replace);
        delete("/products/{productId}", this::remove);
    }

    private void add(Context ctx) {
        User seller = authenticator.caller(ctx);
        ctx.status(HttpStatus.CREATED).json(catalog.add(seller, Json.body(ctx, ProductForm.class)));
    }

    private void list(Context ctx) {
        Optional<Category> category = Query.oneOf(ctx, "category", Category.class);
        List<Product> matching = catalog.list().stream()
                .filter(product -> category.isEmpty() || product.category() == category.get())
                .toList();
        ctx.json(Page.of(matching, ctx));
    }

    private void replace(Context ctx) {
        User caller = authenticator.caller(ctx);
        ctx.json(catalog.replace(caller, ctx.pathParam("productId"), Json.body(ctx, ProductForm.class)));
    }

    private void remove(Context ctx) {
        catalog.remove(authenticator.caller(ctx), ctx.pathParam("productId"));
        ctx.status(HttpStatus.NO_CONTENT);
    }
}

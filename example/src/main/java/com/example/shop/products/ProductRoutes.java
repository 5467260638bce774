package com.example.shop.products;

import static io.javalin.apibuilder.ApiBuilder.delete;
import static io.javalin.apibuilder.ApiBuilder.get;
import static io.javalin.apibuilder.ApiBuilder.patch;
import static io.javalin.apibuilder.ApiBuilder.post;
import static io.javalin.apibuilder.ApiBuilder.put;

import com.example.shop.users.Authenticator;
import com.example.shop.users.User;
import com.example.shop.web.Json;
import com.example.shop.web.Page;
import com.example.shop.web.Query;
import io.javalin.apibuilder.EndpointGroup;
import io.javalin.http.Context;
import io.javalin.http.Header;
import io.javalin.http.HttpStatus;
import java.util.Optional;
import java.util.stream.Stream;

public record ProductRoutes(Catalog catalog, Authenticator authenticator) implements EndpointGroup {
    @Override
    public void addEndpoints() {
        post("/products", this::add);
        get("/products", this::list);
        get("/products/{productId}", ctx -> ctx.json(catalog.get(ctx.pathParam("productId"))));
        put("/products/{productId}", this::replace);
        patch("/products/{productId}", this::update);
        delete("/products/{productId}", this::remove);
    }

    private void add(Context ctx) {
        User seller = authenticator.caller(ctx);
        Product product = catalog.add(seller, Json.body(ctx, ProductForm.class));
        ctx.status(HttpStatus.CREATED).header(Header.LOCATION, ctx.path() + "/" + product.id()).json(product);
    }

    private void list(Context ctx) {
        Optional<Category> category = Query.oneOf(ctx, "category", Category.class);
        int least = Query.integer(ctx, "minPrice", 1, ProductForm.MAX_PRICE_CENTS).orElse(1);
        int most = Query.integer(ctx, "maxPrice", 1, ProductForm.MAX_PRICE_CENTS).orElse(ProductForm.MAX_PRICE_CENTS);
        Stream<Product> matching = catalog.list().stream()
                .filter(product -> category.isEmpty() || product.category() == category.get())
                .filter(product -> product.priceCents() >= least && product.priceCents() <= most);
        Optional<ProductOrder> order = Query.oneOf(ctx, "sort", ProductOrder.class);
        ctx.json(Page.of(order.map(it -> matching.sorted(it.comparator)).orElse(matching).toList(), ctx));
    }

    private void replace(Context ctx) {
        User caller = authenticator.caller(ctx);
        ctx.json(catalog.replace(caller, ctx.pathParam("productId"), Json.body(ctx, ProductForm.class)));
    }

    private void update(Context ctx) {
        User caller = authenticator.caller(ctx);
        ctx.json(catalog.update(caller, ctx.pathParam("productId"), Json.body(ctx, ProductChanges.class)));
    }

    private void remove(Context ctx) {
        catalog.remove(authenticator.caller(ctx), ctx.pathParam("productId"));
        ctx.status(HttpStatus.NO_CONTENT);
    }
}

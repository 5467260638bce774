package com.example.shop.products;

import com.example.shop.web.Checks;
import com.example.shop.web.Validated;
import java.util.List;

public record ProductForm(String name, Category category, Integer priceCents, List<String> tags) implements Validated {
    static final int MAX_PRICE_CENTS = 1_000_000;

    public ProductForm {
        tags = tags == null ? List.of() : tags;
    }

    @Override
    public void validate(Checks checks) {
        checks.text("name", name, 1, 100);
        checks.required("category", category);
        checks.range("priceCents", priceCents, 1, MAX_PRICE_CENTS);
        if (checks.size("tags", tags, 0, 10)) {
            for (int i = 0; i < tags.size(); i++) {
                checks.text("tags[" + i + "]", tags.get(i), 1, 30);
            }
        }
    }

    static ProductForm of(Product product) {
        return new ProductForm(product.name(), product.category(), product.priceCents(), product.tags());
    }

    Product toProduct(String id, String sellerId) {
        return new Product(id, sellerId, name, category, priceCents, List.copyOf(tags));
    }
}

package com.example.shop.products;

import static java.util.Objects.requireNonNullElse;

import com.example.shop.web.Checks;
import com.example.shop.web.Validated;
import java.util.List;

/** A partial update. A field that is left out stays as it is. */
public record ProductChanges(String name, Category category, Integer priceCents, List<String> tags)
        implements Validated {
    @Override
    public void validate(Checks checks) {
        over(new ProductForm("any", Category.BOOKS, 1, List.of())).validate(checks);
    }

    ProductForm over(ProductForm old) {
        return new ProductForm(
                requireNonNullElse(name, old.name()),
                requireNonNullElse(category, old.category()),
                requireNonNullElse(priceCents, old.priceCents()),
                requireNonNullElse(tags, old.tags()));
    }
}

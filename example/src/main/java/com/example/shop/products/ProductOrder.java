package com.example.shop.products;

import java.util.Comparator;

public enum ProductOrder {
    NAME(Comparator.comparing(Product::name, String.CASE_INSENSITIVE_ORDER)),
    PRICE_ASC(Comparator.comparing(Product::priceCents)),
    PRICE_DESC(Comparator.comparing(Product::priceCents).reversed());

    final Comparator<Product> comparator;

    ProductOrder(Comparator<Product> comparator) {
        this.comparator = comparator;
    }
}

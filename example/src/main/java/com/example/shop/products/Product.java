package com.example.shop.products;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.List;

public record Product(
        String id, @JsonIgnore String sellerId, String name, Category category, int priceCents, List<String> tags) {}

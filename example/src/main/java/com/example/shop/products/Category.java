package com.example.shop.products;

public enum Category {
    BOOKS,
    ELECTRONICS,
    GARDEN,
    TOYS
}

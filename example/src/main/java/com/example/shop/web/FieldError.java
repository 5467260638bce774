package com.example.shop.web;

public record FieldError(String field, String message) {}

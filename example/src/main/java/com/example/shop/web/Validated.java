package com.example.shop.web;

/** A request body that knows its own rules. */
public interface Validated {
    void validate(Checks checks);
}

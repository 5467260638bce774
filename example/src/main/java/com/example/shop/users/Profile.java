package com.example.shop.users;

import com.example.shop.web.Checks;
import com.example.shop.web.Validated;

/** The part of an account that its owner can change. */
public record Profile(String name, Address address) implements Validated {
    @Override
    public void validate(Checks checks) {
        checks.text("name", name, 1, 80);
        Address.validate(address, checks);
    }
}

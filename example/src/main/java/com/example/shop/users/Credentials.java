package com.example.shop.users;

import com.example.shop.web.Checks;
import com.example.shop.web.Validated;

public record Credentials(String email, String password) implements Validated {
    @Override
    public void validate(Checks checks) {
        checks.required("email", email);
        checks.required("password", password);
    }
}

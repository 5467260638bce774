package com.example.shop.users;

import com.example.shop.web.Checks;
import com.example.shop.web.Validated;
import java.util.regex.Pattern;

public record SignUp(String email, String password, String name, Address address) implements Validated {
    private static final Pattern EMAIL = Pattern.compile("[^@\\s]+@[^@\\s]+\\.[^@\\s]+");

    @Override
    public void validate(Checks checks) {
        if (checks.text("email", email, 1, 254)) {
            checks.matches("email", email, EMAIL, "an email address");
        }
        checks.text("password", password, 8, 72);
        new Profile(name, address).validate(checks);
    }
}

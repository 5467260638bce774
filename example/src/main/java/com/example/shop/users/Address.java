package com.example.shop.users;

import com.example.shop.web.Checks;
import java.util.regex.Pattern;

public record Address(String street, String city, String country) {
    private static final Pattern COUNTRY = Pattern.compile("[A-Z]{2}");

    static void validate(Address address, Checks checks) {
        if (checks.required("address", address)) {
            checks.text("address.street", address.street, 1, 100);
            checks.text("address.city", address.city, 1, 60);
            checks.matches("address.country", address.country, COUNTRY, "a two-letter country code in capitals");
        }
    }
}

package com.example.shop.users;

import java.time.Instant;

public record User(String id, String email, String name, Address address, Instant createdAt) {
    /** What other users may see. */
    public record Summary(String id, String name) {}

    Summary summary() {
        return new Summary(id, name);
    }
}

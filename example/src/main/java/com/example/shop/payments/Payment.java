package com.example.shop.payments;

import com.fasterxml.jackson.annotation.JsonIgnore;

public record Payment(
        String id, @JsonIgnore String payerId, String orderId, Method method, Status status, Money amount) {

    public record Money(long cents, String currency) {}

    public enum Method {
        CARD,
        BANK_TRANSFER,
        WALLET
    }

    public enum Status {
        CAPTURED,
        REFUNDED
    }

    Payment refunded() {
        return new Payment(id, payerId, orderId, method, Status.REFUNDED, amount);
    }
}

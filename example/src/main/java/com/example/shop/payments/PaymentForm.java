package com.example.shop.payments;

import com.example.shop.web.Checks;
import com.example.shop.web.Validated;

public record PaymentForm(String orderId, Payment.Method method) implements Validated {
    @Override
    public void validate(Checks checks) {
        checks.id("orderId", orderId);
        checks.required("method", method);
    }
}

package com.example.shop.payments;

import com.example.shop.orders.Order;
import com.example.shop.orders.Orders;
import com.example.shop.store.Table;
import com.example.shop.users.User;
import com.example.shop.web.ApiException;
import java.util.List;

/** Payments, each visible to its payer alone. The order moves first, so it is paid and refunded at most once. */
public final class Payments {
    private static final String CURRENCY = "EUR";

    private final Table<Payment> payments = new Table<>("Payment");
    private final Orders orders;

    public Payments(Orders orders) {
        this.orders = orders;
    }

    Payment pay(User payer, PaymentForm form) {
        Order order = orders.move(payer, form.orderId(), Order.Status.PAID);
        var amount = new Payment.Money(order.totalCents(), CURRENCY);
        return payments.insert(
                id -> new Payment(id, payer.id(), order.id(), form.method(), Payment.Status.CAPTURED, amount));
    }

    Payment refund(User payer, String id) {
        orders.move(payer, get(payer, id).orderId(), Order.Status.REFUNDED);
        return payments.update(id, Payment::refunded);
    }

    Payment get(User payer, String id) {
        return payments.find(id)
                .filter(payment -> payment.payerId().equals(payer.id()))
                .orElseThrow(() -> ApiException.notFound("Payment"));
    }

    List<Payment> list(User payer) {
        return payments.newestFirst().stream()
                .filter(payment -> payment.payerId().equals(payer.id()))
                .toList();
    }
}

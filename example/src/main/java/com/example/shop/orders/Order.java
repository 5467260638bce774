package com.example.shop.orders;

import com.example.shop.web.ApiException;
import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.List;
import java.util.Locale;

public record Order(
        String id, @JsonIgnore String buyerId, Status status, List<Item> items, long shippingCents, long totalCents) {

    /** The price is the product's at the time of the order. */
    public record Item(String productId, int quantity, int priceCents) {
        long amountCents() {
            return (long) quantity * priceCents;
        }
    }

    public enum Status {
        PENDING,
        PAID,
        SHIPPED,
        CANCELLED,
        REFUNDED;

        boolean leadsTo(Status next) {
            return switch (this) {
                case PENDING -> next == PAID || next == CANCELLED;
                case PAID -> next == SHIPPED || next == REFUNDED;
                case SHIPPED -> next == REFUNDED;
                case CANCELLED, REFUNDED -> false;
            };
        }
    }

    Order movedTo(Status next) {
        if (!status.leadsTo(next)) {
            throw ApiException.conflict("A %s order cannot be %s".formatted(inWords(status), inWords(next)));
        }
        return new Order(id, buyerId, next, items, shippingCents, totalCents);
    }

    private static String inWords(Status status) {
        return status.name().toLowerCase(Locale.ROOT);
    }
}

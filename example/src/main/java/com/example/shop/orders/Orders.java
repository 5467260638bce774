package com.example.shop.orders;

import com.example.shop.products.Catalog;
import com.example.shop.store.Table;
import com.example.shop.users.User;
import com.example.shop.web.ApiException;
import java.util.List;

/** Orders, each visible to its buyer alone. Staff ship them. */
public final class Orders {
    private static final long SHIPPING_CENTS = 495;
    private static final long FREE_SHIPPING_FROM_CENTS = 5_000;

    private final Table<Order> orders = new Table<>("Order");
    private final Catalog catalog;

    public Orders(Catalog catalog) {
        this.catalog = catalog;
    }

    public Order move(User buyer, String id, Order.Status next) {
        return orders.update(get(buyer, id).id(), order -> order.movedTo(next));
    }

    Order ship(String id) {
        return orders.update(id, order -> order.movedTo(Order.Status.SHIPPED));
    }

    Order place(User buyer, OrderForm form) {
        List<Order.Item> items = form.items().stream().map(this::priced).toList();
        long goods = items.stream().mapToLong(Order.Item::amountCents).sum();
        long shipping = goods >= FREE_SHIPPING_FROM_CENTS ? 0 : SHIPPING_CENTS;
        return orders.insert(id -> new Order(id, buyer.id(), Order.Status.PENDING, items, shipping, goods + shipping));
    }

    Order get(User buyer, String id) {
        return orders.find(id)
                .filter(order -> order.buyerId().equals(buyer.id()))
                .orElseThrow(() -> ApiException.notFound("Order"));
    }

    List<Order> list(User buyer) {
        return orders.newestFirst().stream()
                .filter(order -> order.buyerId().equals(buyer.id()))
                .toList();
    }

    private Order.Item priced(OrderForm.Line line) {
        return new Order.Item(line.productId(), line.quantity(), catalog.get(line.productId()).priceCents());
    }
}

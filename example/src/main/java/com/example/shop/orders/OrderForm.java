package com.example.shop.orders;

import com.example.shop.web.Checks;
import com.example.shop.web.Validated;
import java.util.List;

public record OrderForm(List<Line> items) implements Validated {
    public record Line(String productId, Integer quantity) {}

    @Override
    public void validate(Checks checks) {
        if (!checks.size("items", items, 1, 20)) {
            return;
        }
        for (int i = 0; i < items.size(); i++) {
            String field = "items[" + i + "]";
            Line line = items.get(i);
            if (checks.required(field, line)) {
                checks.id(field + ".productId", line.productId());
                checks.range(field + ".quantity", line.quantity(), 1, 99);
            }
        }
    }
}

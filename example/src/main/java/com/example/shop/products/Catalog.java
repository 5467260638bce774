package com.example.shop.products;

import com.example.shop.store.Table;
import com.example.shop.users.User;
import com.example.shop.web.ApiException;
import java.util.List;

/** The products on sale. Anyone may look; only a product's seller may change it. */
public final class Catalog {
    private final Table<Product> products = new Table<>("Product");

    public Product get(String id) {
        return products.get(id);
    }

    List<Product> list() {
        return products.newestFirst();
    }

    Product add(User seller, ProductForm form) {
        return products.insert(id -> form.toProduct(id, seller.id()));
    }

    Product replace(User caller, String id, ProductForm form) {
        requireSeller(caller, id);
        return products.update(id, old -> form.toProduct(id, old.sellerId()));
    }

    Product update(User caller, String id, ProductChanges changes) {
        requireSeller(caller, id);
        return products.update(id, old -> changes.over(ProductForm.of(old)).toProduct(id, old.sellerId()));
    }

    void remove(User caller, String id) {
        requireSeller(caller, id);
        products.delete(id);
    }

    private void requireSeller(User caller, String id) {
        if (!products.get(id).sellerId().equals(caller.id())) {
            throw ApiException.forbidden("Only its seller can change a product");
        }
    }
}

package generated;

import static generated.TestData.random;
import static generated.TestData.uuid;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class ProductApiTest extends ApiFixtures {
    @Test
    void createsProduct() {
        signUpAndLogIn();

        Reply product = post("/api/v1/products").body(Bodies.toCreateProduct()).expect(201);
        deleteAfterTest("/api/v1/products/{productId}", product.at("id"));

        assertThat(product).conformsTo(Schemas::product);
        assertThat(product).hasNonEmptyFields("tags");
        assertThat(product).agreesWith(product.sent(), "name", "category", "priceCents", "tags[0]");
    }

    @Test
    void refusesToCreateProductWithoutName() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().without("name")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToCreateProductWithTooLongName() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products")
                .body(Bodies.toCreateProduct().with("name", random("abcdefghijklmnopqrstuvwxyz", 101)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToCreateProductWithPriceCentsBelowMinimum() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().with("priceCents", 0)).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToCreateProductWithUnknownCategory() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products")
                .body(Bodies.toCreateProduct().with("category", "no-such-value"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void refusesToCreateProductWithNonNumericPriceCents() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products")
                .body(Bodies.toCreateProduct().with("priceCents", "not a number"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void listsProducts() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply products = get("/api/v1/products").expect(200);

        assertThat(products).conformsTo(Schemas::productPage);
        Json listed = products.at("items[]").find("id", product.at("id"));
        assertThat(listed).hasNonEmptyFields("tags");
        assertThat(listed).agreesWith(product.sent(), "name", "category", "priceCents", "tags[0]");
    }

    @Test
    void getsProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply fetched = get("/api/v1/products/{productId}", product.at("id")).expect(200);

        assertThat(fetched).conformsTo(Schemas::product);
        assertThat(fetched).hasNonEmptyFields("tags");
        assertThat(fetched.at("id")).isEqualTo(product.at("id"));
        assertThat(fetched).agreesWith(product.sent(), "name", "category", "priceCents", "tags[0]");
    }

    @Test
    void cannotGetUnknownProduct() {
        Reply error = get("/api/v1/products/{productId}", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void updatesProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct())
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated.at("id")).isEqualTo(product.at("id"));
        assertThat(updated).agreesWith(updated.sent(), "name", "category", "priceCents", "tags[0]");

        Reply fetched = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::product);
        assertThat(fetched).hasNonEmptyFields("tags");
        assertThat(fetched.at("id")).isEqualTo(product.at("id"));
        assertThat(fetched).agreesWith(updated.sent(), "name", "category", "priceCents", "tags[0]");
    }

    @Test
    void refusesToUpdateProductWithoutName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().without("name"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateProductWithTooLongName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("name", random("abcdefghijklmnopqrstuvwxyz", 101)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateProductWithPriceCentsBelowMinimum() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("priceCents", 0))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToUpdateProductWithUnknownCategory() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("category", "no-such-value"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void deletesProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        delete("/api/v1/products/{productId}", product.at("id")).expect(204);

        Reply error = get("/api/v1/products/{productId}", product.at("id")).expect(404);
        assertThat(error).conformsTo(Schemas::error);
    }
}

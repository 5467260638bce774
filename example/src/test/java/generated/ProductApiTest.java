package generated;

import static generated.TestData.letters;
import static generated.TestData.unique;
import static generated.TestData.uuid;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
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
        assertThat(product.at("tags")).hasSize(1);
        assertThat(product).agreesWith(product.sent(), "name", "category", "priceCents", "tags[0]");
    }

    @Test
    void createsProductAtUpperLimits() {
        signUpAndLogIn();

        Reply product = post("/api/v1/products")
                .body(Bodies.toCreateProduct()
                        .with("name", letters(100))
                        .with("priceCents", 1000000)
                        .with("tags", Collections.nCopies(10, unique("tags"))))
                .expect(201);
        deleteAfterTest("/api/v1/products/{productId}", product.at("id"));

        assertThat(product).conformsTo(Schemas::product);
        assertThat(product).hasNonEmptyFields("tags");
        assertThat(product).agreesWith(product.sent(), "name", "category", "priceCents");
    }

    @Test
    void createsProductAtLowerLimits() {
        signUpAndLogIn();

        Reply product = post("/api/v1/products")
                .body(Bodies.toCreateProduct().with("priceCents", 1).replacing("tags[0]", letters(1)))
                .expect(201);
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

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().with("name", letters(101))).expect(400);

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
    void refusesToCreateProductWithAListAsName() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().with("name", List.of(1, 2))).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToCreateProductWithPriceCentsAboveMaximum() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().with("priceCents", 1000001)).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToCreateProductWithEmptyName() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().with("name", "")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToCreateProductWithTooManyTags() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products")
                .body(Bodies.toCreateProduct().with("tags", Collections.nCopies(11, unique("tags"))))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToCreateProductWithoutCategory() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().without("category")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void refusesToCreateProductWithTooLongTags() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products")
                .body(Bodies.toCreateProduct().replacing("tags[0]", letters(31)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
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
    void refusesToCreateProductWithEmptyTags() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().replacing("tags[0]", "")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToCreateProductWithoutPriceCents() {
        signUpAndLogIn();

        Reply error = post("/api/v1/products").body(Bodies.toCreateProduct().without("priceCents")).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToCreateProductWithoutCredentials() {
        Reply error = post("/api/v1/products").withoutCredentials().body(Bodies.toCreateProduct()).expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void listsProducts() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply products = get("/api/v1/products").expect(200);

        assertThat(products).conformsTo(Schemas::productPage);
        assertThat(products).hasNonEmptyFields("items");
        assertThat(products.at("items")).hasNoDuplicates();
        assertThat(products.at("page")).isEqualTo(1);
        Json listed = products.at("items[]").find("id", product.at("id"));
        assertThat(listed).hasNonEmptyFields("tags");
        assertThat(listed).matches(product);
    }

    @Test
    void filtersProductsByCategory() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply products = get("/api/v1/products").query("category", product.at("category")).expect(200);

        assertThat(products).conformsTo(Schemas::productPage);
        assertThat(products).hasNonEmptyFields("items");
        assertThat(products.at("items[].category")).containsOnly(product.at("category"));
        assertThat(products.at("items[]").find("id", product.at("id"))).isPresent();

        Reply listing = get("/api/v1/products").query("category", "ELECTRONICS").expect(200);
        assertThat(listing).conformsTo(Schemas::productPage);
        assertThat(listing.at("items[].id")).doesNotContain(product.at("id"));
    }

    @Test
    void pagesThroughProducts() {
        signUpAndLogIn();
        createProduct();
        createProduct();

        Reply products = get("/api/v1/products").query("size", 1).query("page", 1).expect(200);

        assertThat(products).conformsTo(Schemas::productPage);
        assertThat(products).hasNonEmptyFields("items", "items[].tags");
        assertThat(products.at("items")).hasSize(1);
        assertThat(products.at("page")).isEqualTo(1);

        Reply listing = get("/api/v1/products").query("size", 1).query("page", 2).expect(200);
        assertThat(listing).conformsTo(Schemas::productPage);
        assertThat(listing).hasNonEmptyFields("items", "items[].tags");
        assertThat(listing.at("items")).hasSize(1);
        assertThat(listing.at("page")).isEqualTo(2);
    }

    @Test
    void refusesToListProductsWithPageBelowMinimum() {
        Reply error = get("/api/v1/products").query("page", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
    }

    @Test
    void refusesToListProductsWithUnknownCategory() {
        Reply error = get("/api/v1/products").query("category", "no-such-value").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void refusesToListProductsWithNonNumericPage() {
        Reply error = get("/api/v1/products").query("page", "not a number").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
    }

    @Test
    void refusesToListProductsWithSizeAboveMaximum() {
        Reply error = get("/api/v1/products").query("size", 101).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListProductsWithSizeBelowMinimum() {
        Reply error = get("/api/v1/products").query("size", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void refusesToListProductsWithNonNumericSize() {
        Reply error = get("/api/v1/products").query("size", "not a number").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("size");
    }

    @Test
    void getsProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply fetched = get("/api/v1/products/{productId}", product.at("id")).expect(200);

        assertThat(fetched).conformsTo(Schemas::product);
        assertThat(fetched).hasNonEmptyFields("tags");
        assertThat(fetched).matches(product);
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
        assertThat(updated.at("tags")).hasSize(1);
        assertThat(updated).agreesWith(updated.sent(), "name", "category", "priceCents", "tags[0]");
        assertThat(updated).agreesWith(product, "id");

        Reply fetched = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::product);
        assertThat(fetched).hasNonEmptyFields("tags");
        assertThat(fetched).matches(updated);
    }

    @Test
    void updatesProductAtUpperLimits() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct()
                        .with("name", letters(100))
                        .with("priceCents", 1000000)
                        .with("tags", Collections.nCopies(10, unique("tags"))))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated).agreesWith(updated.sent(), "name", "category", "priceCents");
        assertThat(updated).agreesWith(product, "id");
    }

    @Test
    void updatesProductAtLowerLimits() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("priceCents", 1).replacing("tags[0]", letters(1)))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated).agreesWith(updated.sent(), "name", "category", "priceCents", "tags[0]");
        assertThat(updated).agreesWith(product, "id");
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
                .body(Bodies.toUpdateProduct().with("name", letters(101)))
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
    void refusesToUpdateProductWithAListAsName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("name", List.of(1, 2)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateProductWithPriceCentsAboveMaximum() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("priceCents", 1000001))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToUpdateProductWithEmptyName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("name", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateProductWithTooManyTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("tags", Collections.nCopies(11, unique("tags"))))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToUpdateProductWithoutCategory() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().without("category"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void refusesToUpdateProductWithTooLongTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().replacing("tags[0]", letters(31)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToUpdateProductWithNonNumericPriceCents() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("priceCents", "not a number"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToUpdateProductWithEmptyTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().replacing("tags[0]", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToUpdateProductWithoutPriceCents() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().without("priceCents"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void anotherUserCannotUpdateProduct() {
        signUpAndLogIn();
        Reply product = createProduct();
        switchUser();
        signUpAndLogIn();

        Reply error = put("/api/v1/products/{productId}", product.at("id")).body(Bodies.toUpdateProduct()).expect(403);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void deletesProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        delete("/api/v1/products/{productId}", product.at("id")).expect(204);

        Reply error = get("/api/v1/products/{productId}", product.at("id")).expect(404);
        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void cannotDeleteUnknownProduct() {
        signUpAndLogIn();

        Reply error = delete("/api/v1/products/{productId}", uuid()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotDeleteProduct() {
        signUpAndLogIn();
        Reply product = createProduct();
        switchUser();
        signUpAndLogIn();

        Reply error = delete("/api/v1/products/{productId}", product.at("id")).expect(403);

        assertThat(error).conformsTo(Schemas::error);
    }
}

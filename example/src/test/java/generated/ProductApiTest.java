package generated;

import static generated.TestData.letters;
import static generated.TestData.object;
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
        requireOwn(product, "name");
        deleteAfterTest("/api/v1/products/{productId}", product.at("id"));

        assertThat(product).conformsTo(Schemas::product);
        assertThat(product).hasNonEmptyFields("tags");
        assertThat(product.at("id")).isEqualTo(product.idInLocation());
        assertThat(product.at("tags")).hasSize(1);
        assertThat(product).agreesWith(product.sent(), "name", "category", "priceCents", "tags[0]");
        assertThat(product.header("Location")).isNotEmpty();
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
        requireOwn(product, "name");
        deleteAfterTest("/api/v1/products/{productId}", product.at("id"));

        assertThat(product).conformsTo(Schemas::product);
        assertThat(product).hasNonEmptyFields("tags");
        assertThat(product.at("id")).isEqualTo(product.idInLocation());
        assertThat(product).agreesWith(product.sent(), "name", "category", "priceCents");
    }

    @Test
    void createsProductAtLowerLimits() {
        signUpAndLogIn();

        Reply product = post("/api/v1/products")
                .body(Bodies.toCreateProduct().with("priceCents", 1).replacing("tags[0]", letters(1)))
                .expect(201);
        requireOwn(product, "name");
        deleteAfterTest("/api/v1/products/{productId}", product.at("id"));

        assertThat(product).conformsTo(Schemas::product);
        assertThat(product).hasNonEmptyFields("tags");
        assertThat(product.at("id")).isEqualTo(product.idInLocation());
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
    void locationLeadsToNewProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply fetched = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(product.header("location")).endsWith(fetched.path());
    }

    @Test
    void staffCanCreateProduct() {
        signUpAndLogIn();

        Reply product = post("/api/v1/products").as(staff()).body(Bodies.toCreateProduct()).expect(201);
        requireOwn(product, "name");
        deleteAfterTest(delete("/api/v1/products/{productId}", product.at("id")).as(staff()));
    }

    @Test
    void listsProducts() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply products = get("/api/v1/products").expect(200);

        assertThat(products).conformsTo(Schemas::productPage);
        assertThat(products.at("items")).hasNoDuplicates();
        Json listed = products.at("items[]").find("id", product.at("id"));
        assertThat(listed).hasNonEmptyFields("tags");
        assertThat(listed).matches(product);
    }

    @Test
    void refusesToListProductsWithMinPriceBelowMinimum() {
        Reply error = get("/api/v1/products").query("minPrice", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("minPrice");
    }

    @Test
    void refusesToListProductsWithUnknownCategory() {
        Reply error = get("/api/v1/products").query("category", "no-such-value").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void refusesToListProductsWithNonNumericMinPrice() {
        Reply error = get("/api/v1/products").query("minPrice", "not a number").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("minPrice");
    }

    @Test
    void refusesToListProductsWithMinPriceAboveMaximum() {
        Reply error = get("/api/v1/products").query("minPrice", 1000001).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("minPrice");
    }

    @Test
    void refusesToListProductsWithMaxPriceBelowMinimum() {
        Reply error = get("/api/v1/products").query("maxPrice", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("maxPrice");
    }

    @Test
    void refusesToListProductsWithUnknownSort() {
        Reply error = get("/api/v1/products").query("sort", "no-such-value").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("sort");
    }

    @Test
    void refusesToListProductsWithNonNumericMaxPrice() {
        Reply error = get("/api/v1/products").query("maxPrice", "not a number").expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("maxPrice");
    }

    @Test
    void refusesToListProductsWithMaxPriceAboveMaximum() {
        Reply error = get("/api/v1/products").query("maxPrice", 1000001).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("maxPrice");
    }

    @Test
    void refusesToListProductsWithPageBelowMinimum() {
        Reply error = get("/api/v1/products").query("page", 0).expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("page");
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
    void filtersProductsByCategory() {
        signUpAndLogIn();
        Reply wanted = createProduct();
        Reply decoy = createProduct(Bodies.toCreateProduct().with("category", "TOYS"));

        Reply listed = get("/api/v1/products").query("category", "BOOKS").query("size", 100).expect(200);
        assertThat(listed.at("items[].id")).contains(wanted.at("id")).doesNotContain(decoy.at("id"));

        Reply shortPage = get("/api/v1/products").query("category", "BOOKS").query("size", 1).expect(200);
        assertThat(shortPage.at("items")).hasSize(1);
    }

    @Test
    void filtersProductsByMinPrice() {
        signUpAndLogIn();
        Reply below = createProduct();
        Reply onBound = createProduct(Bodies.toCreateProduct().with("priceCents", 2000));
        Reply above = createProduct(Bodies.toCreateProduct().with("priceCents", 2001));

        Reply listed = get("/api/v1/products").query("minPrice", 2000).query("size", 100).expect(200);
        assertThat(listed.at("items[].id")).contains(onBound.at("id"), above.at("id")).doesNotContain(below.at("id"));
    }

    @Test
    void filtersProductsByMaxPrice() {
        signUpAndLogIn();
        Reply below = createProduct();
        Reply onBound = createProduct(Bodies.toCreateProduct().with("priceCents", 2000));
        Reply above = createProduct(Bodies.toCreateProduct().with("priceCents", 2001));

        Reply listed = get("/api/v1/products").query("maxPrice", 2000).query("size", 100).expect(200);
        assertThat(listed.at("items[].id")).contains(onBound.at("id"), below.at("id")).doesNotContain(above.at("id"));
    }

    @Test
    void listsNewestProductsFirst() {
        signUpAndLogIn();
        Reply oldest = createProduct();
        Reply middle = createProduct();
        Reply newest = createProduct();

        Reply listed = get("/api/v1/products").query("size", 100).expect(200);
        assertThat(listed.at("items[].id")).containsSubsequence(newest.at("id"), middle.at("id"), oldest.at("id"));
    }

    @Test
    void sortsProductsByName() {
        signUpAndLogIn();
        Reply middle = createProduct(Bodies.toCreateProduct().with("name", unique("mike")));
        Reply high = createProduct(Bodies.toCreateProduct().with("name", unique("zulu")));
        Reply low = createProduct(Bodies.toCreateProduct().with("name", unique("alfa")));

        Json listed = get("/api/v1/products")
                .query("sort", "NAME")
                .query("size", 100)
                .byPage("items", "page", 1)
                .upTo("id", low.at("id"), middle.at("id"), high.at("id"));
        assertThat(listed.at("[].id")).containsSubsequence(low.at("id"), middle.at("id"), high.at("id"));
    }

    @Test
    void sortsProductsByPriceAsc() {
        signUpAndLogIn();
        Reply middle = createProduct(Bodies.toCreateProduct().with("priceCents", 2000));
        Reply high = createProduct(Bodies.toCreateProduct().with("priceCents", 2001));
        Reply low = createProduct();

        Json listed = get("/api/v1/products")
                .query("sort", "PRICE_ASC")
                .query("size", 100)
                .byPage("items", "page", 1)
                .upTo("id", low.at("id"), middle.at("id"), high.at("id"));
        assertThat(listed.at("[].id")).containsSubsequence(low.at("id"), middle.at("id"), high.at("id"));
    }

    @Test
    void sortsProductsByPriceDesc() {
        signUpAndLogIn();
        Reply middle = createProduct(Bodies.toCreateProduct().with("priceCents", 2000));
        Reply high = createProduct(Bodies.toCreateProduct().with("priceCents", 2001));
        Reply low = createProduct();

        Json listed = get("/api/v1/products")
                .query("sort", "PRICE_DESC")
                .query("size", 100)
                .byPage("items", "page", 1)
                .upTo("id", low.at("id"), middle.at("id"), high.at("id"));
        assertThat(listed.at("[].id")).containsSubsequence(high.at("id"), middle.at("id"), low.at("id"));
    }

    @Test
    void pagesThroughProducts() {
        signUpAndLogIn();
        createProduct();
        createProduct();
        createProduct();

        retryingIfChanged(() -> {
            Reply firstPage = get("/api/v1/products").query("size", 2).query("page", 1).expect(200);
            assertThat(firstPage.at("items")).hasSize(2);
            assertThat(firstPage.at("total")).countsAtLeast(3);

            Reply secondPage = get("/api/v1/products").query("size", 2).query("page", 2).expect(200);
            assertThat(secondPage.at("items")).isNotEmpty();

            Reply doublePage = get("/api/v1/products").query("size", 4).query("page", 1).expect(200);
            assertThat(doublePage.at("items[].id")).consistsOf(firstPage.at("items[].id"), secondPage.at("items[].id"));
        });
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
    void replacesProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct())
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated.at("id")).isEqualTo(product.idInLocation());
        assertThat(updated.at("tags")).hasSize(1);
        assertThat(updated).agreesWith(updated.sent(), "name", "category", "priceCents", "tags[0]");

        Reply fetched = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::product);
        assertThat(fetched).hasNonEmptyFields("tags");
        assertThat(fetched).matches(updated);
    }

    @Test
    void replacesProductAtUpperLimits() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct()
                        .with("name", letters(100))
                        .with("priceCents", 1000000)
                        .with("tags", Collections.nCopies(10, unique("tags"))))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated.at("id")).isEqualTo(product.idInLocation());
        assertThat(updated).agreesWith(updated.sent(), "name", "category", "priceCents");
    }

    @Test
    void replacesProductAtLowerLimits() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("priceCents", 1).replacing("tags[0]", letters(1)))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated.at("id")).isEqualTo(product.idInLocation());
        assertThat(updated).agreesWith(updated.sent(), "name", "category", "priceCents", "tags[0]");
    }

    @Test
    void refusesToReplaceProductWithoutName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().without("name"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToReplaceProductWithTooLongName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("name", letters(101)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToReplaceProductWithPriceCentsBelowMinimum() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("priceCents", 0))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToReplaceProductWithUnknownCategory() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("category", "no-such-value"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void refusesToReplaceProductWithAListAsName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("name", List.of(1, 2)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToReplaceProductWithPriceCentsAboveMaximum() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("priceCents", 1000001))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToReplaceProductWithEmptyName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("name", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToReplaceProductWithTooManyTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("tags", Collections.nCopies(11, unique("tags"))))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToReplaceProductWithoutCategory() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().without("category"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void refusesToReplaceProductWithTooLongTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().replacing("tags[0]", letters(31)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToReplaceProductWithNonNumericPriceCents() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("priceCents", "not a number"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToReplaceProductWithEmptyTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().replacing("tags[0]", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToReplaceProductWithoutPriceCents() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().without("priceCents"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void cannotReplaceUnknownProduct() {
        signUpAndLogIn();

        Reply error = put("/api/v1/products/{productId}", uuid()).body(Bodies.toReplaceProduct()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToReplaceProductWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = put("/api/v1/products/{productId}", product.at("id"))
                .withoutCredentials()
                .body(Bodies.toReplaceProduct())
                .expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotReplaceProduct() {
        signUpAndLogIn();
        Reply product = createProduct();
        switchUser();
        signUpAndLogIn();

        Reply error = put("/api/v1/products/{productId}", product.at("id")).body(Bodies.toReplaceProduct()).expect(403);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void updatingOneProductKeepsTheOthers() {
        signUpAndLogIn();
        Reply sibling = createProduct();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", sibling.at("id")).expect(200);
        put("/api/v1/products/{productId}", product.at("id")).body(Bodies.toReplaceProduct()).expect(200);
        Reply after = get("/api/v1/products/{productId}", sibling.at("id")).expect(200);
        assertThat(after).agreesWith(before, "name", "category", "priceCents", "tags");
    }

    @Test
    void refusedReplacementLeavesProductAsItWas() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("name", letters(101)))
                .expect(400);
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after).agreesWith(before, "name", "category", "priceCents", "tags");
    }

    @Test
    void replacingProductStoresFalseZeroAndEmptyValues() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().with("tags", List.of()))
                .expect(200);
        assertThat(updated).conformsTo(Schemas::product);
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after).conformsTo(Schemas::product);
        assertThat(after.at("tags")).isBlank();
    }

    @Test
    void replacingProductResetsWhatIsLeftOut() {
        signUpAndLogIn();
        Reply product = createProduct();

        put("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toReplaceProduct().without("tags"))
                .expect(200);
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after.at("tags")).isBlank();
    }

    @Test
    void anotherUsersReplacementLeavesProductAsItWas() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", product.at("id")).expect(200);

        switchUser();
        signUpAndLogIn();
        put("/api/v1/products/{productId}", product.at("id")).body(Bodies.toReplaceProduct()).expect(403);

        switchBack();
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after).agreesWith(before, "name", "category", "priceCents", "tags");
    }

    @Test
    void staffCannotReplaceProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        put("/api/v1/products/{productId}", product.at("id")).as(staff()).body(Bodies.toReplaceProduct()).expect(403);
    }

    @Test
    void updatesProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct())
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated).matchesExcept(product, "name", "tags");
        assertThat(updated).agreesWith(updated.sent(), "name", "tags[0]");

        Reply fetched = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::product);
        assertThat(fetched).hasNonEmptyFields("tags");
        assertThat(fetched).matches(updated);
    }

    @Test
    void updatesProductWithAllFields() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = patch("/api/v1/products/{productId}", product.at("id"))
                .body(object()
                        .with("name", unique("name"))
                        .with("category", "ELECTRONICS")
                        .with("priceCents", 2)
                        .with("tags", List.of(unique("tags"))))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated.at("id")).isEqualTo(product.idInLocation());
        assertThat(updated).agreesWith(updated.sent(), "name", "category", "priceCents", "tags[0]");

        Reply fetched = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(fetched).conformsTo(Schemas::product);
        assertThat(fetched).hasNonEmptyFields("tags");
        assertThat(fetched).matches(updated);
    }

    @Test
    void updatesProductAtUpperLimits() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct()
                        .with("name", letters(100))
                        .with("tags", Collections.nCopies(10, unique("tags"))))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated).matchesExcept(product, "name", "tags");
        assertThat(updated).agreesWith(updated.sent(), "name");
    }

    @Test
    void updatesProductAtLowerLimits() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().replacing("tags[0]", letters(1)))
                .expect(200);

        assertThat(updated).conformsTo(Schemas::product);
        assertThat(updated).hasNonEmptyFields("tags");
        assertThat(updated).matchesExcept(product, "name", "tags");
        assertThat(updated).agreesWith(updated.sent(), "name", "tags[0]");
    }

    @Test
    void refusesToUpdateProductWithTooLongName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("name", letters(101)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateProductWithEmptyName() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("name", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("name");
    }

    @Test
    void refusesToUpdateProductWithTooManyTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("tags", Collections.nCopies(11, unique("tags"))))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToUpdateProductWithTooLongTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().replacing("tags[0]", letters(31)))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToUpdateProductWithEmptyTags() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().replacing("tags[0]", ""))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("tags");
    }

    @Test
    void refusesToUpdateProductWithPriceCentsBelowMinimum() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("priceCents", 0))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToUpdateProductWithUnknownCategory() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("category", "no-such-value"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("category");
    }

    @Test
    void refusesToUpdateProductWithNonNumericPriceCents() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("priceCents", "not a number"))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void refusesToUpdateProductWithPriceCentsAboveMaximum() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("priceCents", 1000001))
                .expect(400);

        assertThat(error).conformsTo(Schemas::validationError);
        assertThat(error.text()).contains("priceCents");
    }

    @Test
    void cannotUpdateUnknownProduct() {
        signUpAndLogIn();

        Reply error = patch("/api/v1/products/{productId}", uuid()).body(Bodies.toUpdateProduct()).expect(404);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void refusesToUpdateProductWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .withoutCredentials()
                .body(Bodies.toUpdateProduct())
                .expect(401);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void anotherUserCannotUpdateProduct() {
        signUpAndLogIn();
        Reply product = createProduct();
        switchUser();
        signUpAndLogIn();

        Reply error = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct())
                .expect(403);

        assertThat(error).conformsTo(Schemas::error);
    }

    @Test
    void updatingOneProductKeepsTheOthersWithPatch() {
        signUpAndLogIn();
        Reply sibling = createProduct();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", sibling.at("id")).expect(200);
        patch("/api/v1/products/{productId}", product.at("id")).body(Bodies.toUpdateProduct()).expect(200);
        Reply after = get("/api/v1/products/{productId}", sibling.at("id")).expect(200);
        assertThat(after).agreesWith(before, "name", "category", "priceCents", "tags");
    }

    @Test
    void updatingTheTagsKeepsTheOtherFields() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        Reply updated = patch("/api/v1/products/{productId}", product.at("id"))
                .body(object().with("tags", List.of(unique("tags"))))
                .expect(200);
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after.at("tags")).isEqualTo(updated.sent().at("tags"));
        assertThat(after).agreesWith(before, "name", "category", "priceCents");
    }

    @Test
    void updatingTheCategoryKeepsTheOtherFields() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        Reply updated = patch("/api/v1/products/{productId}", product.at("id"))
                .body(object().with("category", "TOYS"))
                .expect(200);
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after.at("category")).isEqualTo(updated.sent().at("category"));
        assertThat(after).agreesWith(before, "name", "priceCents", "tags");
    }

    @Test
    void refusedUpdateLeavesProductAsItWas() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("name", letters(101)))
                .expect(400);
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after).agreesWith(before, "name", "category", "priceCents", "tags");
    }

    @Test
    void updatingProductStoresFalseZeroAndEmptyValues() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply updated = patch("/api/v1/products/{productId}", product.at("id"))
                .body(Bodies.toUpdateProduct().with("tags", List.of()))
                .expect(200);
        assertThat(updated).conformsTo(Schemas::product);
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after.at("tags")).isBlank();
    }

    @Test
    void anotherUsersUpdateLeavesProductAsItWas() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", product.at("id")).expect(200);

        switchUser();
        signUpAndLogIn();
        patch("/api/v1/products/{productId}", product.at("id")).body(Bodies.toUpdateProduct()).expect(403);

        switchBack();
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after).agreesWith(before, "name", "category", "priceCents", "tags");
    }

    @Test
    void staffCannotUpdateProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        patch("/api/v1/products/{productId}", product.at("id")).as(staff()).body(Bodies.toUpdateProduct()).expect(403);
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
    void refusesToDeleteProductWithoutCredentials() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply error = delete("/api/v1/products/{productId}", product.at("id")).withoutCredentials().expect(401);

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

    @Test
    void deletingOneProductKeepsTheOthers() {
        signUpAndLogIn();
        Reply sibling = createProduct();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", sibling.at("id")).expect(200);
        delete("/api/v1/products/{productId}", product.at("id")).expect(204);
        Reply after = get("/api/v1/products/{productId}", sibling.at("id")).expect(200);
        assertThat(after).agreesWith(before, "name", "category", "priceCents", "tags");
    }

    @Test
    void anotherUsersDeleteLeavesProductAsItWas() {
        signUpAndLogIn();
        Reply product = createProduct();

        Reply before = get("/api/v1/products/{productId}", product.at("id")).expect(200);

        switchUser();
        signUpAndLogIn();
        delete("/api/v1/products/{productId}", product.at("id")).expect(403);

        switchBack();
        Reply after = get("/api/v1/products/{productId}", product.at("id")).expect(200);
        assertThat(after).agreesWith(before, "name", "category", "priceCents", "tags");
    }

    @Test
    void cannotDeleteProductTwice() {
        signUpAndLogIn();
        Reply product = createProduct();

        delete("/api/v1/products/{productId}", product.at("id")).expect(204);
        delete("/api/v1/products/{productId}", product.at("id")).expect(404);
    }

    @Test
    void staffCannotDeleteProduct() {
        signUpAndLogIn();
        Reply product = createProduct();

        delete("/api/v1/products/{productId}", product.at("id")).as(staff()).expect(403);
    }
}

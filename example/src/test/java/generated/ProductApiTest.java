package generated;

import static generated.ApiAssertions.assertEquivalent;
import static generated.ApiAssertions.blank;
import static generated.ApiAssertions.byPage;
import static generated.ApiAssertions.findEntry;
import static generated.ApiAssertions.matchesSchema;
import static generated.ApiAssertions.readPages;
import static generated.ApiAssertions.retryIfChanged;
import static generated.JsonBody.object;
import static generated.RandomData.letters;
import static generated.RandomData.unique;
import static generated.RandomData.uuid;
import static io.restassured.http.ContentType.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.emptyOrNullString;
import static org.hamcrest.Matchers.endsWith;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;
import static org.hamcrest.Matchers.hasSize;
import static org.hamcrest.Matchers.not;

import io.restassured.path.json.JsonPath;
import io.restassured.response.Response;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("api")
class ProductApiTest extends ApiSteps {
    @Test
    void createsProduct() {
        signUpAndLogIn();

        Response product = api().body(bodyToCreateProduct().toJson()).post("/api/v1/products");

        product.then().statusCode(201).body("name", equalTo(sent(product).get("name")));
        deleteAfterTest("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        product.then()
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("category", equalTo(sent(product).get("category")))
                .body("priceCents", equalTo(sent(product).get("priceCents")))
                .body("tags[0]", equalTo(sent(product).get("tags[0]")))
                .body("id", equalTo(idInLocation(product)))
                .body("tags", hasSize(1))
                .header("Location", not(emptyOrNullString()));
    }

    @Test
    void createsProductAtUpperLimits() {
        signUpAndLogIn();

        Response product = api()
                .body(bodyToCreateProduct()
                        .with("name", letters(100))
                        .with("priceCents", 1000000)
                        .with("tags", Collections.nCopies(10, unique("tags")))
                        .toJson())
                .post("/api/v1/products");

        product.then().statusCode(201).body("name", equalTo(sent(product).get("name")));
        deleteAfterTest("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        product.then()
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("category", equalTo(sent(product).get("category")))
                .body("priceCents", equalTo(sent(product).get("priceCents")))
                .body("id", equalTo(idInLocation(product)));
    }

    @Test
    void createsProductAtLowerLimits() {
        signUpAndLogIn();

        Response product = api()
                .body(bodyToCreateProduct().with("priceCents", 1).with("tags", List.of(letters(1))).toJson())
                .post("/api/v1/products");

        product.then().statusCode(201).body("name", equalTo(sent(product).get("name")));
        deleteAfterTest("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        product.then()
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("category", equalTo(sent(product).get("category")))
                .body("priceCents", equalTo(sent(product).get("priceCents")))
                .body("tags[0]", equalTo(sent(product).get("tags[0]")))
                .body("id", equalTo(idInLocation(product)));
    }

    @Test
    void refusesToCreateProductWithoutName() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().without("name").toJson()).post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToCreateProductWithTooLongName() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("name", letters(101)).toJson()).post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToCreateProductWithPriceCentsBelowMinimum() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("priceCents", 0).toJson()).post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToCreateProductWithUnknownCategory() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("category", "no-such-value").toJson())
                .post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("category"));
    }

    @Test
    void refusesToCreateProductWithAListAsName() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("name", List.of(1, 2)).toJson())
                .post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToCreateProductWithPriceCentsAboveMaximum() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("priceCents", 1000001).toJson())
                .post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToCreateProductWithEmptyName() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("name", "").toJson()).post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToCreateProductWithTooManyTags() {
        signUpAndLogIn();

        Response error = api()
                .body(bodyToCreateProduct().with("tags", Collections.nCopies(11, unique("tags"))).toJson())
                .post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToCreateProductWithoutCategory() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().without("category").toJson()).post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("category"));
    }

    @Test
    void refusesToCreateProductWithTooLongTags() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("tags", List.of(letters(31))).toJson())
                .post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToCreateProductWithNonNumericPriceCents() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("priceCents", "not a number").toJson())
                .post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToCreateProductWithEmptyTags() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().with("tags", List.of("")).toJson()).post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToCreateProductWithoutPriceCents() {
        signUpAndLogIn();

        Response error = api().body(bodyToCreateProduct().without("priceCents").toJson()).post("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToCreateProductWithoutCredentials() {
        Response error = anonymous().body(bodyToCreateProduct().toJson()).post("/api/v1/products");

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void locationLeadsToNewProduct() {
        signUpAndLogIn();
        Response product = createProduct();

        Response fetched = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        fetched.then().statusCode(200);
        product.then().header("location", endsWith(pathOf(fetched)));
    }

    @Test
    void staffCanCreateProduct() {
        signUpAndLogIn();

        Response product = api(staff()).body(bodyToCreateProduct().toJson()).post("/api/v1/products");
        product.then().statusCode(201).body("name", equalTo(sent(product).get("name")));
        deleteAfterTest(api(staff()), "/api/v1/products/{productId}", product.jsonPath().getString("id"));
    }

    @Test
    void listsProducts() {
        signUpAndLogIn();
        Response product = createProduct();

        Response products = api().get("/api/v1/products");

        products.then().statusCode(200).contentType(JSON).body(matchesSchema("ProductPage"));
        assertThat(products.jsonPath().getList("items")).doesNotHaveDuplicates();
        JsonPath listed = findEntry(products.jsonPath().getList("items"), "id", product.path("id"));
        assertThat(listed.getList("tags")).isNotEmpty();
        assertEquivalent(listed.get("$"), product.path("$"));
    }

    @Test
    void refusesToListProductsWithMinPriceBelowMinimum() {
        Response error = api().queryParam("minPrice", 0).get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("minPrice"));
    }

    @Test
    void refusesToListProductsWithUnknownCategory() {
        Response error = api().queryParam("category", "no-such-value").get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("category"));
    }

    @Test
    void refusesToListProductsWithNonNumericMinPrice() {
        Response error = api().queryParam("minPrice", "not a number").get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("minPrice"));
    }

    @Test
    void refusesToListProductsWithMinPriceAboveMaximum() {
        Response error = api().queryParam("minPrice", 1000001).get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("minPrice"));
    }

    @Test
    void refusesToListProductsWithMaxPriceBelowMinimum() {
        Response error = api().queryParam("maxPrice", 0).get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("maxPrice"));
    }

    @Test
    void refusesToListProductsWithUnknownSort() {
        Response error = api().queryParam("sort", "no-such-value").get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("sort"));
    }

    @Test
    void refusesToListProductsWithNonNumericMaxPrice() {
        Response error = api().queryParam("maxPrice", "not a number").get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("maxPrice"));
    }

    @Test
    void refusesToListProductsWithMaxPriceAboveMaximum() {
        Response error = api().queryParam("maxPrice", 1000001).get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("maxPrice"));
    }

    @Test
    void refusesToListProductsWithPageBelowMinimum() {
        Response error = api().queryParam("page", 0).get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("page"));
    }

    @Test
    void refusesToListProductsWithNonNumericPage() {
        Response error = api().queryParam("page", "not a number").get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("page"));
    }

    @Test
    void refusesToListProductsWithSizeAboveMaximum() {
        Response error = api().queryParam("size", 101).get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListProductsWithSizeBelowMinimum() {
        Response error = api().queryParam("size", 0).get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void refusesToListProductsWithNonNumericSize() {
        Response error = api().queryParam("size", "not a number").get("/api/v1/products");

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("size"));
    }

    @Test
    void filtersProductsByCategory() {
        signUpAndLogIn();
        Response wanted = createProduct();
        Response decoy = createProduct(bodyToCreateProduct().with("category", "TOYS"));

        Response listed = api().queryParam("category", "BOOKS").queryParam("size", 100).get("/api/v1/products");
        listed.then().statusCode(200);
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).contains(wanted.<Object>path("id"));
        assertThat(ids).doesNotContain(decoy.<Object>path("id"));

        Response shortPage = api().queryParam("category", "BOOKS").queryParam("size", 1).get("/api/v1/products");
        shortPage.then().statusCode(200).body("items", hasSize(1));
    }

    @Test
    void filtersProductsByMinPrice() {
        signUpAndLogIn();
        Response below = createProduct();
        Response onBound = createProduct(bodyToCreateProduct().with("priceCents", 2000));
        Response above = createProduct(bodyToCreateProduct().with("priceCents", 2001));

        Response listed = api().queryParam("minPrice", 2000).queryParam("size", 100).get("/api/v1/products");
        listed.then().statusCode(200);
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).contains(onBound.<Object>path("id"), above.<Object>path("id"));
        assertThat(ids).doesNotContain(below.<Object>path("id"));
    }

    @Test
    void filtersProductsByMaxPrice() {
        signUpAndLogIn();
        Response below = createProduct();
        Response onBound = createProduct(bodyToCreateProduct().with("priceCents", 2000));
        Response above = createProduct(bodyToCreateProduct().with("priceCents", 2001));

        Response listed = api().queryParam("maxPrice", 2000).queryParam("size", 100).get("/api/v1/products");
        listed.then().statusCode(200);
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).contains(onBound.<Object>path("id"), below.<Object>path("id"));
        assertThat(ids).doesNotContain(above.<Object>path("id"));
    }

    @Test
    void listsNewestProductsFirst() {
        signUpAndLogIn();
        Response oldest = createProduct();
        Response middle = createProduct();
        Response newest = createProduct();

        Response listed = api().queryParam("size", 100).get("/api/v1/products");
        listed.then().statusCode(200);
        List<Object> ids = listed.jsonPath().getList("items.id");
        assertThat(ids).containsSubsequence(newest.<Object>path("id"), middle.<Object>path("id"),
                oldest.<Object>path("id"));
    }

    @Test
    void sortsProductsByName() {
        signUpAndLogIn();
        Response middle = createProduct(bodyToCreateProduct().with("name", unique("mike")));
        Response high = createProduct(bodyToCreateProduct().with("name", unique("zulu")));
        Response low = createProduct(bodyToCreateProduct().with("name", unique("alfa")));

        JsonPath listed = readPages(
                query -> api().queryParam("sort", "NAME")
                        .queryParam("size", 100)
                        .queryParams(query)
                        .get("/api/v1/products"), byPage("page", 1), "items", "id",
                List.of(low.<Object>path("id"), middle.<Object>path("id"), high.<Object>path("id")));
        List<Object> ids = listed.getList("id");
        assertThat(ids).containsSubsequence(low.<Object>path("id"), middle.<Object>path("id"), high.<Object>path("id"));
    }

    @Test
    void sortsProductsByPriceAsc() {
        signUpAndLogIn();
        Response middle = createProduct(bodyToCreateProduct().with("priceCents", 2000));
        Response high = createProduct(bodyToCreateProduct().with("priceCents", 2001));
        Response low = createProduct();

        JsonPath listed = readPages(
                query -> api().queryParam("sort", "PRICE_ASC")
                        .queryParam("size", 100)
                        .queryParams(query)
                        .get("/api/v1/products"), byPage("page", 1), "items", "id",
                List.of(low.<Object>path("id"), middle.<Object>path("id"), high.<Object>path("id")));
        List<Object> ids = listed.getList("id");
        assertThat(ids).containsSubsequence(low.<Object>path("id"), middle.<Object>path("id"), high.<Object>path("id"));
    }

    @Test
    void sortsProductsByPriceDesc() {
        signUpAndLogIn();
        Response middle = createProduct(bodyToCreateProduct().with("priceCents", 2000));
        Response high = createProduct(bodyToCreateProduct().with("priceCents", 2001));
        Response low = createProduct();

        JsonPath listed = readPages(
                query -> api().queryParam("sort", "PRICE_DESC")
                        .queryParam("size", 100)
                        .queryParams(query)
                        .get("/api/v1/products"), byPage("page", 1), "items", "id",
                List.of(low.<Object>path("id"), middle.<Object>path("id"), high.<Object>path("id")));
        List<Object> ids = listed.getList("id");
        assertThat(ids).containsSubsequence(high.<Object>path("id"), middle.<Object>path("id"), low.<Object>path("id"));
    }

    @Test
    void pagesThroughProducts() {
        signUpAndLogIn();
        createProduct();
        createProduct();
        createProduct();

        retryIfChanged(() -> {
            Response firstPage = api().queryParam("size", 2).queryParam("page", 1).get("/api/v1/products");
            firstPage.then().statusCode(200).body("items", hasSize(2));
            assertThat(firstPage.jsonPath().getLong("total")).isGreaterThanOrEqualTo(3);

            Response secondPage = api().queryParam("size", 2).queryParam("page", 2).get("/api/v1/products");
            secondPage.then().statusCode(200).body("items", hasSize(greaterThan(0)));

            Response doublePage = api().queryParam("size", 4).queryParam("page", 1).get("/api/v1/products");
            doublePage.then().statusCode(200);
            List<Object> ids = doublePage.jsonPath().getList("items.id");
            assertThat(ids).isEqualTo(Stream.of(firstPage.jsonPath().getList("items.id"),
                    secondPage.jsonPath().getList("items.id"))
                    .flatMap(List::stream)
                    .toList());
        });
    }

    @Test
    void getsProduct() {
        signUpAndLogIn();
        Response product = createProduct();

        Response fetched = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        fetched.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)));
        assertEquivalent(fetched.path("$"), product.path("$"));
    }

    @Test
    void cannotGetUnknownProduct() {
        Response error = api().get("/api/v1/products/{productId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void replacesProduct() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api().body(bodyToReplaceProduct().toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("name", equalTo(sent(updated).get("name")))
                .body("category", equalTo(sent(updated).get("category")))
                .body("priceCents", equalTo(sent(updated).get("priceCents")))
                .body("tags[0]", equalTo(sent(updated).get("tags[0]")))
                .body("id", equalTo(idInLocation(product)))
                .body("tags", hasSize(1));

        Response fetched = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        fetched.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)));
        assertEquivalent(fetched.path("$"), updated.path("$"));
    }

    @Test
    void replacesProductAtUpperLimits() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api()
                .body(bodyToReplaceProduct()
                        .with("name", letters(100))
                        .with("priceCents", 1000000)
                        .with("tags", Collections.nCopies(10, unique("tags")))
                        .toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("name", equalTo(sent(updated).get("name")))
                .body("category", equalTo(sent(updated).get("category")))
                .body("priceCents", equalTo(sent(updated).get("priceCents")))
                .body("id", equalTo(idInLocation(product)));
    }

    @Test
    void replacesProductAtLowerLimits() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api()
                .body(bodyToReplaceProduct().with("priceCents", 1).with("tags", List.of(letters(1))).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("name", equalTo(sent(updated).get("name")))
                .body("category", equalTo(sent(updated).get("category")))
                .body("priceCents", equalTo(sent(updated).get("priceCents")))
                .body("tags[0]", equalTo(sent(updated).get("tags[0]")))
                .body("id", equalTo(idInLocation(product)));
    }

    @Test
    void refusesToReplaceProductWithoutName() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().without("name").toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToReplaceProductWithTooLongName() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("name", letters(101)).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToReplaceProductWithPriceCentsBelowMinimum() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("priceCents", 0).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToReplaceProductWithUnknownCategory() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("category", "no-such-value").toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("category"));
    }

    @Test
    void refusesToReplaceProductWithAListAsName() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("name", List.of(1, 2)).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToReplaceProductWithPriceCentsAboveMaximum() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("priceCents", 1000001).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToReplaceProductWithEmptyName() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("name", "").toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToReplaceProductWithTooManyTags() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api()
                .body(bodyToReplaceProduct().with("tags", Collections.nCopies(11, unique("tags"))).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToReplaceProductWithoutCategory() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().without("category").toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("category"));
    }

    @Test
    void refusesToReplaceProductWithTooLongTags() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("tags", List.of(letters(31))).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToReplaceProductWithNonNumericPriceCents() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("priceCents", "not a number").toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToReplaceProductWithEmptyTags() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().with("tags", List.of("")).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToReplaceProductWithoutPriceCents() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToReplaceProduct().without("priceCents").toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void cannotReplaceUnknownProduct() {
        signUpAndLogIn();

        Response error = api().body(bodyToReplaceProduct().toJson()).put("/api/v1/products/{productId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToReplaceProductWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = anonymous()
                .body(bodyToReplaceProduct().toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotReplaceProduct() {
        signUpAndLogIn();
        Response product = createProduct();
        switchUser();
        signUpAndLogIn();

        Response error = api().body(bodyToReplaceProduct().toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then().statusCode(403).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void updatingOneProductKeepsTheOthers() {
        signUpAndLogIn();
        Response sibling = createProduct();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", sibling.jsonPath().getString("id"));
        before.then().statusCode(200);
        Response updated = api().body(bodyToReplaceProduct().toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        updated.then().statusCode(200);
        Response after = api().get("/api/v1/products/{productId}", sibling.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void refusedReplacementLeavesProductAsItWas() {
        signUpAndLogIn();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        before.then().statusCode(200);
        Response error = api().body(bodyToReplaceProduct().with("name", letters(101)).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        error.then().statusCode(400);
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void replacingProductStoresFalseZeroAndEmptyValues() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api().body(bodyToReplaceProduct().with("tags", List.of()).toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        updated.then().statusCode(200).contentType(JSON).body(matchesSchema("Product"));
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then().statusCode(200).contentType(JSON).body(matchesSchema("Product")).body("tags", blank());
    }

    @Test
    void replacingProductResetsWhatIsLeftOut() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api().body(bodyToReplaceProduct().without("tags").toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        updated.then().statusCode(200);
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then().statusCode(200).body("tags", blank());
    }

    @Test
    void anotherUsersReplacementLeavesProductAsItWas() {
        signUpAndLogIn();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        before.then().statusCode(200);

        switchUser();
        signUpAndLogIn();
        Response error = api().body(bodyToReplaceProduct().toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        error.then().statusCode(403);

        switchBack();
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void staffCannotReplaceProduct() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api(staff())
                .body(bodyToReplaceProduct().toJson())
                .put("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        error.then().statusCode(403);
    }

    @Test
    void updatesProduct() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api().body(bodyToUpdateProduct().toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("name", equalTo(sent(updated).get("name")))
                .body("tags[0]", equalTo(sent(updated).get("tags[0]")));
        assertEquivalent(updated.path("$"), product.path("$"), "name", "tags");

        Response fetched = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        fetched.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)));
        assertEquivalent(fetched.path("$"), updated.path("$"));
    }

    @Test
    void updatesProductWithAllFields() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api()
                .body(object()
                        .with("name", unique("name"))
                        .with("category", "ELECTRONICS")
                        .with("priceCents", 2)
                        .with("tags", List.of(unique("tags")))
                        .toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("name", equalTo(sent(updated).get("name")))
                .body("category", equalTo(sent(updated).get("category")))
                .body("priceCents", equalTo(sent(updated).get("priceCents")))
                .body("tags[0]", equalTo(sent(updated).get("tags[0]")))
                .body("id", equalTo(idInLocation(product)));

        Response fetched = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        fetched.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)));
        assertEquivalent(fetched.path("$"), updated.path("$"));
    }

    @Test
    void updatesProductAtUpperLimits() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api()
                .body(bodyToUpdateProduct()
                        .with("name", letters(100))
                        .with("tags", Collections.nCopies(10, unique("tags")))
                        .toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("name", equalTo(sent(updated).get("name")));
        assertEquivalent(updated.path("$"), product.path("$"), "name", "tags");
    }

    @Test
    void updatesProductAtLowerLimits() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api().body(bodyToUpdateProduct().with("tags", List.of(letters(1))).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        updated.then()
                .statusCode(200)
                .contentType(JSON)
                .body(matchesSchema("Product"))
                .body("tags", hasSize(greaterThan(0)))
                .body("name", equalTo(sent(updated).get("name")))
                .body("tags[0]", equalTo(sent(updated).get("tags[0]")));
        assertEquivalent(updated.path("$"), product.path("$"), "name", "tags");
    }

    @Test
    void refusesToUpdateProductWithTooLongName() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToUpdateProduct().with("name", letters(101)).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToUpdateProductWithEmptyName() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToUpdateProduct().with("name", "").toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("name"));
    }

    @Test
    void refusesToUpdateProductWithTooManyTags() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api()
                .body(bodyToUpdateProduct().with("tags", Collections.nCopies(11, unique("tags"))).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToUpdateProductWithTooLongTags() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToUpdateProduct().with("tags", List.of(letters(31))).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToUpdateProductWithEmptyTags() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToUpdateProduct().with("tags", List.of("")).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("tags"));
    }

    @Test
    void refusesToUpdateProductWithPriceCentsBelowMinimum() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToUpdateProduct().with("priceCents", 0).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToUpdateProductWithUnknownCategory() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToUpdateProduct().with("category", "no-such-value").toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("category"));
    }

    @Test
    void refusesToUpdateProductWithNonNumericPriceCents() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToUpdateProduct().with("priceCents", "not a number").toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void refusesToUpdateProductWithPriceCentsAboveMaximum() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api().body(bodyToUpdateProduct().with("priceCents", 1000001).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then()
                .statusCode(400)
                .contentType(JSON)
                .body(matchesSchema("ValidationError"))
                .body(containsString("priceCents"));
    }

    @Test
    void cannotUpdateUnknownProduct() {
        signUpAndLogIn();

        Response error = api().body(bodyToUpdateProduct().toJson()).patch("/api/v1/products/{productId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToUpdateProductWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = anonymous()
                .body(bodyToUpdateProduct().toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotUpdateProduct() {
        signUpAndLogIn();
        Response product = createProduct();
        switchUser();
        signUpAndLogIn();

        Response error = api().body(bodyToUpdateProduct().toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then().statusCode(403).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void updatingOneProductKeepsTheOthersWithPatch() {
        signUpAndLogIn();
        Response sibling = createProduct();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", sibling.jsonPath().getString("id"));
        before.then().statusCode(200);
        Response updated = api().body(bodyToUpdateProduct().toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        updated.then().statusCode(200);
        Response after = api().get("/api/v1/products/{productId}", sibling.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void updatingTheTagsKeepsTheOtherFields() {
        signUpAndLogIn();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        before.then().statusCode(200);
        Response updated = api().body(object().with("tags", List.of(unique("tags"))).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        updated.then().statusCode(200);
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("tags", equalTo(sent(updated).get("tags")))
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")));
    }

    @Test
    void updatingTheCategoryKeepsTheOtherFields() {
        signUpAndLogIn();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        before.then().statusCode(200);
        Response updated = api().body(object().with("category", "TOYS").toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        updated.then().statusCode(200);
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("category", equalTo(sent(updated).get("category")))
                .body("name", equalTo(before.path("name")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void refusedUpdateLeavesProductAsItWas() {
        signUpAndLogIn();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        before.then().statusCode(200);
        Response error = api().body(bodyToUpdateProduct().with("name", letters(101)).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        error.then().statusCode(400);
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void updatingProductStoresFalseZeroAndEmptyValues() {
        signUpAndLogIn();
        Response product = createProduct();

        Response updated = api().body(bodyToUpdateProduct().with("tags", List.of()).toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        updated.then().statusCode(200).contentType(JSON).body(matchesSchema("Product"));
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then().statusCode(200).body("tags", blank());
    }

    @Test
    void anotherUsersUpdateLeavesProductAsItWas() {
        signUpAndLogIn();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        before.then().statusCode(200);

        switchUser();
        signUpAndLogIn();
        Response error = api().body(bodyToUpdateProduct().toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        error.then().statusCode(403);

        switchBack();
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void staffCannotUpdateProduct() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = api(staff())
                .body(bodyToUpdateProduct().toJson())
                .patch("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        error.then().statusCode(403);
    }

    @Test
    void deletesProduct() {
        signUpAndLogIn();
        Response product = createProduct();

        api().delete("/api/v1/products/{productId}", product.jsonPath().getString("id")).then().statusCode(204);

        Response error = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void cannotDeleteUnknownProduct() {
        signUpAndLogIn();

        Response error = api().delete("/api/v1/products/{productId}", uuid());

        error.then().statusCode(404).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void refusesToDeleteProductWithoutCredentials() {
        signUpAndLogIn();
        Response product = createProduct();

        Response error = anonymous().delete("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then().statusCode(401).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void anotherUserCannotDeleteProduct() {
        signUpAndLogIn();
        Response product = createProduct();
        switchUser();
        signUpAndLogIn();

        Response error = api().delete("/api/v1/products/{productId}", product.jsonPath().getString("id"));

        error.then().statusCode(403).contentType(JSON).body(matchesSchema("Error"));
    }

    @Test
    void deletingOneProductKeepsTheOthers() {
        signUpAndLogIn();
        Response sibling = createProduct();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", sibling.jsonPath().getString("id"));
        before.then().statusCode(200);
        api().delete("/api/v1/products/{productId}", product.jsonPath().getString("id")).then().statusCode(204);
        Response after = api().get("/api/v1/products/{productId}", sibling.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void anotherUsersDeleteLeavesProductAsItWas() {
        signUpAndLogIn();
        Response product = createProduct();

        Response before = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        before.then().statusCode(200);

        switchUser();
        signUpAndLogIn();
        api().delete("/api/v1/products/{productId}", product.jsonPath().getString("id")).then().statusCode(403);

        switchBack();
        Response after = api().get("/api/v1/products/{productId}", product.jsonPath().getString("id"));
        after.then()
                .statusCode(200)
                .body("name", equalTo(before.path("name")))
                .body("category", equalTo(before.path("category")))
                .body("priceCents", equalTo(before.path("priceCents")))
                .body("tags", equalTo(before.path("tags")));
    }

    @Test
    void cannotDeleteProductTwice() {
        signUpAndLogIn();
        Response product = createProduct();

        api().delete("/api/v1/products/{productId}", product.jsonPath().getString("id")).then().statusCode(204);
        api().delete("/api/v1/products/{productId}", product.jsonPath().getString("id")).then().statusCode(404);
    }

    @Test
    void staffCannotDeleteProduct() {
        signUpAndLogIn();
        Response product = createProduct();

        api(staff()).delete("/api/v1/products/{productId}", product.jsonPath().getString("id")).then().statusCode(403);
    }
}

openapi: 3.0.3
info: {title: Recipe Book API, version: 1.0.0, description: Keep recipes and their ingredients. Users see and change only
    their own. Unknown fields and query parameters are ignored.}
servers:
- {url: 'http://127.0.0.1:8080'}
security:
- bearerAuth: []
paths:
  /me:
    get:
      operationId: getMe
      tags: [account]
      summary: Get the current user
      responses:
        '200':
          description: The user
          content:
            application/json:
              schema: {$ref: '#/components/schemas/User'}
        '401': {$ref: '#/components/responses/Unauthorized'}
  /stats:
    get:
      operationId: getStats
      tags: [account]
      summary: Count your recipes by status
      responses:
        '200':
          description: The counts
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Stats'}
        '401': {$ref: '#/components/responses/Unauthorized'}
  /recipes:
    get:
      operationId: listRecipes
      tags: [recipes]
      summary: List your recipes
      parameters:
      - name: course
        in: query
        description: Only recipes of this course
        schema:
          type: string
          enum: [breakfast, starter, main, dessert]
      - name: status
        in: query
        description: Only recipes with this status. Without it, both are listed.
        schema:
          type: string
          enum: [active, archived]
      - name: vegetarian
        in: query
        description: Only vegetarian recipes, or only the others
        schema: {type: boolean}
      - name: q
        in: query
        description: Text that the title contains, ignoring case
        schema: {type: string, maxLength: 80}
      - name: min_minutes
        in: query
        description: Only recipes that take at least this long
        schema: {type: integer, minimum: 0}
      - name: max_minutes
        in: query
        description: Only recipes that take at most this long
        schema: {type: integer, minimum: 0}
      - name: sort
        in: query
        description: By time of creation, by title (A to Z, ignoring case) or by minutes (quickest first)
        schema:
          type: string
          enum: [newest, oldest, title, minutes]
          default: newest
      - name: page
        in: query
        description: Page number
        schema: {type: integer, minimum: 1, default: 1}
      - name: per_page
        in: query
        description: Recipes per page
        schema: {type: integer, minimum: 1, maximum: 100, default: 20}
      responses:
        '200':
          description: A page of recipes
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RecipePage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
    post:
      operationId: createRecipe
      tags: [recipes]
      summary: Create a recipe
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RecipeInput'}
      responses:
        '201':
          description: The new recipe
          headers:
            Location: {$ref: '#/components/headers/Location'}
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Recipe'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '409':
          description: Another of your recipes has this title
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Error'}
  /recipes/{recipe_id}:
    parameters:
    - {$ref: '#/components/parameters/RecipeId'}
    get:
      operationId: getRecipe
      tags: [recipes]
      summary: Get a recipe
      responses:
        '200':
          description: The recipe
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Recipe'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
    put:
      operationId: replaceRecipe
      tags: [recipes]
      summary: Replace a recipe
      description: Optional fields that are left out get their defaults.
      parameters:
      - name: If-Match
        in: header
        description: Replace the recipe only if it still has this ETag
        schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RecipeInput'}
      responses:
        '200':
          description: The updated recipe
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Recipe'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: Another of your recipes has this title
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Error'}
        '412':
          description: If-Match is not the current ETag
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Error'}
    patch:
      operationId: updateRecipe
      tags: [recipes]
      summary: Update some fields of a recipe
      description: Fields that are left out keep their values.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RecipePatch'}
      responses:
        '200':
          description: The updated recipe
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Recipe'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: Another of your recipes has this title
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Error'}
    delete:
      operationId: deleteRecipe
      tags: [recipes]
      summary: Delete a recipe and its ingredients
      responses:
        '204': {description: Deleted}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
  /recipes/{recipe_id}/archive:
    parameters:
    - {$ref: '#/components/parameters/RecipeId'}
    post:
      operationId: archiveRecipe
      tags: [recipes]
      summary: Archive a recipe
      description: An archived recipe can still be read, changed and deleted.
      responses:
        '200':
          description: The archived recipe
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Recipe'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: The recipe is already archived
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Error'}
  /recipes/{recipe_id}/restore:
    parameters:
    - {$ref: '#/components/parameters/RecipeId'}
    post:
      operationId: restoreRecipe
      tags: [recipes]
      summary: Restore an archived recipe
      responses:
        '200':
          description: The recipe, active again
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Recipe'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409':
          description: The recipe is not archived
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Error'}
  /recipes/{recipe_id}/ingredients:
    parameters:
    - {$ref: '#/components/parameters/RecipeId'}
    get:
      operationId: listIngredients
      tags: [ingredients]
      summary: List a recipe's ingredients, oldest first
      parameters:
      - name: optional
        in: query
        description: Only optional ingredients, or only the others
        schema: {type: boolean}
      - name: offset
        in: query
        description: Number of ingredients to skip
        schema: {type: integer, minimum: 0, default: 0}
      - name: limit
        in: query
        description: Most ingredients to return
        schema: {type: integer, minimum: 1, maximum: 100, default: 50}
      responses:
        '200':
          description: A page of ingredients
          content:
            application/json:
              schema: {$ref: '#/components/schemas/IngredientPage'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: createIngredient
      tags: [ingredients]
      summary: Add an ingredient to a recipe
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/IngredientInput'}
      responses:
        '201':
          description: The new ingredient
          headers:
            Location: {$ref: '#/components/headers/Location'}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Ingredient'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
  /recipes/{recipe_id}/ingredients/{ingredient_id}:
    parameters:
    - {$ref: '#/components/parameters/RecipeId'}
    - {$ref: '#/components/parameters/IngredientId'}
    get:
      operationId: getIngredient
      tags: [ingredients]
      summary: Get an ingredient
      responses:
        '200':
          description: The ingredient
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Ingredient'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
    put:
      operationId: replaceIngredient
      tags: [ingredients]
      summary: Replace an ingredient
      description: Optional fields that are left out get their defaults.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/IngredientInput'}
      responses:
        '200':
          description: The updated ingredient
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Ingredient'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
    patch:
      operationId: updateIngredient
      tags: [ingredients]
      summary: Update some fields of an ingredient
      description: Fields that are left out keep their values.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/IngredientPatch'}
      responses:
        '200':
          description: The updated ingredient
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Ingredient'}
        '400': {$ref: '#/components/responses/BadRequest'}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
    delete:
      operationId: deleteIngredient
      tags: [ingredients]
      summary: Remove an ingredient
      responses:
        '204': {description: Deleted}
        '401': {$ref: '#/components/responses/Unauthorized'}
        '404': {$ref: '#/components/responses/NotFound'}
components:
  securitySchemes:
    bearerAuth: {type: http, scheme: bearer}
  parameters:
    RecipeId:
      name: recipe_id
      in: path
      required: true
      schema: {type: integer}
    IngredientId:
      name: ingredient_id
      in: path
      required: true
      schema: {type: integer}
  headers:
    Location:
      description: Path of the new resource
      required: true
      schema: {type: string}
    ETag:
      description: Changes whenever the recipe does
      required: true
      schema: {type: string}
  responses:
    BadRequest:
      description: A parameter or the body is invalid
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    Unauthorized:
      description: The token is missing or unknown
      headers:
        WWW-Authenticate:
          schema: {type: string}
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
    NotFound:
      description: It does not exist, or is another user's
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Error'}
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
    User:
      type: object
      required: [username, email]
      properties:
        username: {type: string}
        email: {type: string, format: email}
    Stats:
      type: object
      required: [recipes, active, archived]
      properties:
        recipes: {type: integer, minimum: 0}
        active: {type: integer, minimum: 0}
        archived: {type: integer, minimum: 0}
    RecipeInput:
      type: object
      required: [title, minutes]
      properties:
        title: {type: string, minLength: 1, maxLength: 80, description: Unique among the user's recipes}
        minutes: {type: integer, minimum: 1, maximum: 1440, description: Time to prepare and cook}
        course:
          type: string
          enum: [breakfast, starter, main, dessert]
          default: main
        servings: {type: integer, minimum: 1, maximum: 50, default: 4}
        vegetarian: {type: boolean, default: false}
        method: {type: string, maxLength: 2000, default: ''}
        tags:
          type: array
          items: {type: string, pattern: '^[a-z][a-z0-9-]*$', maxLength: 20}
          maxItems: 5
          default: []
    RecipePatch:
      type: object
      properties:
        title: {type: string, minLength: 1, maxLength: 80, description: Unique among the user's recipes}
        minutes: {type: integer, minimum: 1, maximum: 1440, description: Time to prepare and cook}
        course:
          type: string
          enum: [breakfast, starter, main, dessert]
        servings: {type: integer, minimum: 1, maximum: 50}
        vegetarian: {type: boolean}
        method: {type: string, maxLength: 2000}
        tags:
          type: array
          items: {type: string, pattern: '^[a-z][a-z0-9-]*$', maxLength: 20}
          maxItems: 5
    Recipe:
      type: object
      required: [id, title, minutes, course, servings, vegetarian, method, tags, status, archived_at, ingredient_count, created_at]
      properties:
        id: {type: integer}
        title: {type: string, minLength: 1, maxLength: 80, description: Unique among the user's recipes}
        minutes: {type: integer, minimum: 1, maximum: 1440, description: Time to prepare and cook}
        course:
          type: string
          enum: [breakfast, starter, main, dessert]
        servings: {type: integer, minimum: 1, maximum: 50}
        vegetarian: {type: boolean}
        method: {type: string, maxLength: 2000}
        tags:
          type: array
          items: {type: string, pattern: '^[a-z][a-z0-9-]*$', maxLength: 20}
          maxItems: 5
        status:
          type: string
          enum: [active, archived]
        archived_at: {type: string, format: date-time, nullable: true, description: Null while the recipe is active}
        ingredient_count: {type: integer, minimum: 0}
        created_at: {type: string, format: date-time}
    RecipePage:
      type: object
      required: [items, total, page, per_page]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Recipe'}
        total: {type: integer, minimum: 0, description: Number of matches on all pages}
        page: {type: integer}
        per_page: {type: integer}
    IngredientInput:
      type: object
      required: [name, quantity]
      properties:
        name: {type: string, minLength: 1, maxLength: 60}
        quantity: {type: number, minimum: 0, maximum: 10000}
        unit:
          type: string
          enum: [g, ml, tsp, tbsp, piece]
          default: g
        optional: {type: boolean, default: false}
        note: {type: string, maxLength: 200, default: ''}
    IngredientPatch:
      type: object
      properties:
        name: {type: string, minLength: 1, maxLength: 60}
        quantity: {type: number, minimum: 0, maximum: 10000}
        unit:
          type: string
          enum: [g, ml, tsp, tbsp, piece]
        optional: {type: boolean}
        note: {type: string, maxLength: 200}
    Ingredient:
      type: object
      required: [id, recipe_id, name, quantity, unit, optional, note]
      properties:
        id: {type: integer}
        recipe_id: {type: integer}
        name: {type: string, minLength: 1, maxLength: 60}
        quantity: {type: number, minimum: 0, maximum: 10000}
        unit:
          type: string
          enum: [g, ml, tsp, tbsp, piece]
        optional: {type: boolean}
        note: {type: string, maxLength: 200}
    IngredientPage:
      type: object
      required: [items, total, offset, limit]
      properties:
        items:
          type: array
          items: {$ref: '#/components/schemas/Ingredient'}
        total: {type: integer, minimum: 0, description: Number of matches on all pages}
        offset: {type: integer}
        limit: {type: integer}

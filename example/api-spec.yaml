openapi: 3.0.3
info:
  title: Shop API
  version: 1.0.0
  description: A small marketplace. Users sign up, sell products, place orders and pay for them. Staff ship them.

servers:
  - url: http://localhost:8080

tags:
  - name: Health
  - name: Auth
  - name: Users
  - name: Products
  - name: Orders
  - name: Payments

security:
  - bearerAuth: []

paths:
  /api/v1/health:
    get:
      tags: [Health]
      operationId: getHealth
      summary: Check that the service is up
      security: []
      responses:
        '200':
          description: The service is up
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'

  /api/v1/auth/login:
    post:
      tags: [Auth]
      operationId: logIn
      summary: Exchange an email address and password for a token
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Credentials'
      responses:
        '200':
          description: A new session
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Session'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'

  /api/v1/auth/me:
    get:
      tags: [Auth]
      operationId: getCurrentUser
      summary: Get the user that the token belongs to
      responses:
        '200':
          description: The current user
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        '401':
          $ref: '#/components/responses/Unauthorized'

  /api/v1/users:
    post:
      tags: [Users]
      operationId: createUser
      summary: Sign up
      description: An email address can be registered only once.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SignUp'
      responses:
        '201':
          description: The new user
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        '400':
          $ref: '#/components/responses/BadRequest'
        '409':
          $ref: '#/components/responses/Conflict'
    get:
      tags: [Users]
      operationId: listUsers
      summary: List users, newest first
      description: For staff only.
      parameters:
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/Size'
      responses:
        '200':
          description: A page of users
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UserPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'

  /api/v1/users/{userId}:
    parameters:
      - name: userId
        in: path
        required: true
        schema:
          type: string
          format: uuid
    get:
      tags: [Users]
      operationId: getUser
      summary: Get your own account
      responses:
        '200':
          description: The user
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
    put:
      tags: [Users]
      operationId: updateUser
      summary: Change your name and address
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Profile'
      responses:
        '200':
          description: The changed user
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
    delete:
      tags: [Users]
      operationId: deleteUser
      summary: Close your account
      description: The account's tokens stop working.
      responses:
        '204':
          description: The account is closed
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'

  /api/v1/products:
    post:
      tags: [Products]
      operationId: createProduct
      summary: Put a product on sale
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProductInput'
      responses:
        '201':
          description: The new product
          headers:
            Location:
              schema: {type: string}
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Product'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
    get:
      tags: [Products]
      operationId: listProducts
      summary: List products, newest first
      security: []
      parameters:
        - name: category
          in: query
          description: Only products of this category
          schema:
            $ref: '#/components/schemas/Category'
        - name: minPrice
          in: query
          description: Only products that cost at least this many cents
          schema: {type: integer, minimum: 1, maximum: 1000000}
        - name: maxPrice
          in: query
          description: Only products that cost at most this many cents
          schema: {type: integer, minimum: 1, maximum: 1000000}
        - name: sort
          in: query
          schema: {type: string, enum: [NAME, PRICE_ASC, PRICE_DESC]}
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/Size'
      responses:
        '200':
          description: A page of products
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProductPage'
        '400':
          $ref: '#/components/responses/BadRequest'

  /api/v1/products/{productId}:
    parameters:
      - name: productId
        in: path
        required: true
        schema:
          type: string
          format: uuid
    get:
      tags: [Products]
      operationId: getProduct
      summary: Get a product
      security: []
      responses:
        '200':
          description: The product
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Product'
        '404':
          $ref: '#/components/responses/NotFound'
    put:
      tags: [Products]
      operationId: replaceProduct
      summary: Replace a product that you sell
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProductInput'
      responses:
        '200':
          description: The changed product
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Product'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
    patch:
      tags: [Products]
      operationId: updateProduct
      summary: Change some fields of a product that you sell
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ProductChanges'
      responses:
        '200':
          description: The changed product
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Product'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
    delete:
      tags: [Products]
      operationId: deleteProduct
      summary: Withdraw a product that you sell
      responses:
        '204':
          description: The product is withdrawn
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'

  /api/v1/orders:
    post:
      tags: [Orders]
      operationId: createOrder
      summary: Place an order
      description: Shipping is free when the goods cost 50 euros or more.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OrderInput'
      responses:
        '201':
          description: The new order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Order'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
    get:
      tags: [Orders]
      operationId: listOrders
      summary: List your orders, newest first
      parameters:
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/Size'
      responses:
        '200':
          description: A page of orders
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OrderPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'

  /api/v1/orders/{orderId}:
    parameters:
      - name: orderId
        in: path
        required: true
        schema:
          type: string
          format: uuid
    get:
      tags: [Orders]
      operationId: getOrder
      summary: Get one of your orders
      responses:
        '200':
          description: The order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Order'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'

  /api/v1/orders/{orderId}/cancel:
    parameters:
      - name: orderId
        in: path
        required: true
        schema:
          type: string
          format: uuid
    post:
      tags: [Orders]
      operationId: cancelOrder
      summary: Cancel an order
      description: Only a pending order can be cancelled.
      responses:
        '200':
          description: The cancelled order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Order'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'

  /api/v1/orders/{orderId}/ship:
    parameters:
      - name: orderId
        in: path
        required: true
        schema:
          type: string
          format: uuid
    post:
      tags: [Orders]
      operationId: shipOrder
      summary: Ship an order
      description: For staff only. Only a paid order can be shipped.
      responses:
        '200':
          description: The shipped order
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Order'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '403':
          $ref: '#/components/responses/Forbidden'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'

  /api/v1/payments:
    post:
      tags: [Payments]
      operationId: createPayment
      summary: Pay for an order
      description: Only a pending order can be paid. The payment covers its whole total.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PaymentInput'
      responses:
        '201':
          description: The captured payment
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Payment'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'
    get:
      tags: [Payments]
      operationId: listPayments
      summary: List your payments, newest first
      parameters:
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/Size'
      responses:
        '200':
          description: A page of payments
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaymentPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'

  /api/v1/payments/{paymentId}:
    parameters:
      - name: paymentId
        in: path
        required: true
        schema:
          type: string
          format: uuid
    get:
      tags: [Payments]
      operationId: getPayment
      summary: Get one of your payments
      responses:
        '200':
          description: The payment
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Payment'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'

  /api/v1/payments/{paymentId}/refund:
    parameters:
      - name: paymentId
        in: path
        required: true
        schema:
          type: string
          format: uuid
    post:
      tags: [Payments]
      operationId: refundPayment
      summary: Refund a payment
      description: A payment can be refunded once. Its order is marked as refunded too.
      responses:
        '200':
          description: The refunded payment
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Payment'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          $ref: '#/components/responses/Conflict'

components:
  securitySchemes:
    bearerAuth:
      type: http
      scheme: bearer

  parameters:
    Page:
      name: page
      in: query
      schema: {type: integer, format: int32, minimum: 1, default: 1}
    Size:
      name: size
      in: query
      schema: {type: integer, minimum: 1, maximum: 100, default: 20}

  responses:
    BadRequest:
      description: The body or a parameter is not valid
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/ValidationError'
    Unauthorized:
      description: The token or the credentials are missing or wrong
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    Forbidden:
      description: The resource belongs to another user, or the call is for staff
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    NotFound:
      description: The resource, or one that the request refers to, does not exist
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    Conflict:
      description: The request does not fit the current state
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'

  schemas:
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [up]}

    Credentials:
      type: object
      required: [email, password]
      properties:
        email: {type: string, format: email}
        password: {type: string, format: password}

    Session:
      type: object
      required: [token, userId]
      properties:
        token: {type: string, description: Send it as a bearer token}
        userId: {type: string, format: uuid}

    Address:
      type: object
      required: [street, city, country]
      properties:
        street: {type: string, minLength: 1, maxLength: 100}
        city: {type: string, minLength: 1, maxLength: 60}
        country: {type: string, pattern: '^[A-Z]{2}$', example: NL}

    SignUp:
      type: object
      required: [email, password, name, address]
      properties:
        email: {type: string, format: email, maxLength: 254}
        password: {type: string, format: password, minLength: 8, maxLength: 72}
        name: {type: string, minLength: 1, maxLength: 80}
        address:
          $ref: '#/components/schemas/Address'

    Profile:
      type: object
      required: [name, address]
      properties:
        name: {type: string, minLength: 1, maxLength: 80}
        address:
          $ref: '#/components/schemas/Address'

    User:
      type: object
      required: [id, email, name, address, createdAt]
      properties:
        id: {type: string, format: uuid}
        email: {type: string, format: email}
        name: {type: string}
        address:
          $ref: '#/components/schemas/Address'
        createdAt: {type: string, format: date-time}

    UserSummary:
      type: object
      required: [id, name]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}

    UserPage:
      type: object
      required: [items, page, total]
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/UserSummary'
        page: {type: integer, minimum: 1}
        total: {type: integer, minimum: 0, description: Entries on all pages}

    Category:
      type: string
      enum: [BOOKS, ELECTRONICS, GARDEN, TOYS]

    ProductInput:
      type: object
      required: [name, category, priceCents]
      properties:
        name: {type: string, minLength: 1, maxLength: 100}
        category:
          $ref: '#/components/schemas/Category'
        priceCents: {type: integer, minimum: 1, maximum: 1000000, example: 1999}
        tags:
          type: array
          maxItems: 10
          items: {type: string, minLength: 1, maxLength: 30}

    ProductChanges:
      type: object
      properties:
        name: {type: string, minLength: 1, maxLength: 100}
        category:
          $ref: '#/components/schemas/Category'
        priceCents: {type: integer, minimum: 1, maximum: 1000000, example: 1999}
        tags:
          type: array
          maxItems: 10
          items: {type: string, minLength: 1, maxLength: 30}

    Product:
      type: object
      required: [id, name, category, priceCents, tags]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        category:
          $ref: '#/components/schemas/Category'
        priceCents: {type: integer, minimum: 1, maximum: 1000000}
        tags:
          type: array
          items: {type: string}

    ProductPage:
      type: object
      required: [items, page, total]
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Product'
        page: {type: integer, minimum: 1}
        total: {type: integer, minimum: 0, description: Entries on all pages}

    OrderInput:
      type: object
      required: [items]
      properties:
        items:
          type: array
          minItems: 1
          maxItems: 20
          items:
            type: object
            required: [productId, quantity]
            properties:
              productId: {type: string, format: uuid}
              quantity: {type: integer, minimum: 1, maximum: 99}

    OrderItem:
      type: object
      required: [productId, quantity, priceCents]
      properties:
        productId: {type: string, format: uuid}
        quantity: {type: integer, minimum: 1, maximum: 99}
        priceCents: {type: integer, minimum: 1, description: The price of one unit when the order was placed}

    Order:
      type: object
      required: [id, status, items, shippingCents, totalCents]
      properties:
        id: {type: string, format: uuid}
        status: {type: string, enum: [PENDING, PAID, SHIPPED, CANCELLED, REFUNDED]}
        items:
          type: array
          minItems: 1
          items:
            $ref: '#/components/schemas/OrderItem'
        shippingCents: {type: integer, format: int64, minimum: 0}
        totalCents: {type: integer, format: int64, minimum: 1, description: Goods plus shipping}

    OrderPage:
      type: object
      required: [items, page, total]
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Order'
        page: {type: integer, minimum: 1}
        total: {type: integer, minimum: 0, description: Entries on all pages}

    PaymentMethod:
      type: string
      enum: [CARD, BANK_TRANSFER, WALLET]

    PaymentInput:
      type: object
      required: [orderId, method]
      properties:
        orderId: {type: string, format: uuid}
        method:
          $ref: '#/components/schemas/PaymentMethod'

    Payment:
      type: object
      required: [id, orderId, method, status, amount]
      properties:
        id: {type: string, format: uuid}
        orderId: {type: string, format: uuid}
        method:
          $ref: '#/components/schemas/PaymentMethod'
        status: {type: string, enum: [CAPTURED, REFUNDED]}
        amount:
          type: object
          required: [cents, currency]
          properties:
            cents: {type: integer, format: int64, minimum: 1}
            currency: {type: string, enum: [EUR]}

    PaymentPage:
      type: object
      required: [items, page, total]
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Payment'
        page: {type: integer, minimum: 1}
        total: {type: integer, minimum: 0, description: Entries on all pages}

    Error:
      type: object
      required: [message]
      properties:
        message: {type: string}

    ValidationError:
      type: object
      required: [message, errors]
      properties:
        message: {type: string}
        errors:
          type: array
          minItems: 1
          items:
            type: object
            required: [field, message]
            properties:
              field: {type: string, example: address.city}
              message: {type: string, example: is required}

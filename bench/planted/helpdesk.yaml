openapi: 3.0.3
info:
  title: Help Desk API
  version: 1.0.0
  description: Tickets, their comments and customer contacts. Each user sees and changes only their own records.
    Unknown body fields and query parameters are ignored.
servers:
  - url: http://127.0.0.1:{port}
    variables:
      port:
        default: '8080'
security:
  - bearerAuth: []
tags:
  - name: Tickets
  - name: Comments
  - name: Contacts
paths:
  /tickets:
    get:
      tags: [Tickets]
      operationId: listTickets
      summary: List your tickets
      description: A ticket must match all the filters that are given.
      parameters:
        - name: status
          in: query
          description: Only tickets with this status
          schema:
            type: string
            enum: [open, closed]
        - name: priority
          in: query
          description: Only tickets with this priority
          schema:
            type: string
            enum: [low, normal, high, critical]
        - name: escalated
          in: query
          description: Only tickets that are, or are not, escalated
          schema:
            type: boolean
        - name: q
          in: query
          description: Text to find in the subject or description, ignoring case
          schema:
            type: string
            minLength: 1
            maxLength: 100
        - name: minEstimate
          in: query
          description: Lowest estimateMinutes, inclusive
          schema:
            type: integer
            minimum: 0
            maximum: 2400
        - name: maxEstimate
          in: query
          description: Highest estimateMinutes, inclusive
          schema:
            type: integer
            minimum: 0
            maximum: 2400
        - name: sort
          in: query
          description: Oldest first, newest first, by subject (A to Z, ignoring case) or by estimate (smallest first)
          schema:
            type: string
            enum: [oldest, newest, subject, estimate]
            default: newest
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/PageSize'
      responses:
        '200':
          description: A page of tickets
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TicketPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
    post:
      tags: [Tickets]
      operationId: createTicket
      summary: Open a ticket
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TicketInput'
      responses:
        '201':
          description: The new ticket
          headers:
            Location:
              $ref: '#/components/headers/Location'
            ETag:
              $ref: '#/components/headers/ETag'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ticket'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
  /tickets/{ticketId}:
    parameters:
      - $ref: '#/components/parameters/TicketId'
    get:
      tags: [Tickets]
      operationId: getTicket
      summary: Get a ticket
      responses:
        '200':
          description: The ticket
          headers:
            ETag:
              $ref: '#/components/headers/ETag'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ticket'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
    put:
      tags: [Tickets]
      operationId: replaceTicket
      summary: Replace a ticket
      description: Optional fields that are left out go back to their defaults.
      parameters:
        - name: If-Match
          in: header
          description: Replace the ticket only if it still has this ETag
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TicketInput'
      responses:
        '200':
          description: The updated ticket
          headers:
            ETag:
              $ref: '#/components/headers/ETag'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ticket'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
        '412':
          description: If-Match is not the ticket's current ETag
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
    patch:
      tags: [Tickets]
      operationId: updateTicket
      summary: Update a ticket
      description: Only the fields that are sent change.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TicketPatch'
      responses:
        '200':
          description: The updated ticket
          headers:
            ETag:
              $ref: '#/components/headers/ETag'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ticket'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
    delete:
      tags: [Tickets]
      operationId: deleteTicket
      summary: Delete a ticket and its comments
      responses:
        '204':
          description: Deleted
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
  /tickets/{ticketId}/close:
    parameters:
      - $ref: '#/components/parameters/TicketId'
    post:
      tags: [Tickets]
      operationId: closeTicket
      summary: Close a ticket
      responses:
        '200':
          description: The closed ticket
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ticket'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          description: The ticket is already closed
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
  /tickets/{ticketId}/reopen:
    parameters:
      - $ref: '#/components/parameters/TicketId'
    post:
      tags: [Tickets]
      operationId: reopenTicket
      summary: Reopen a closed ticket
      responses:
        '200':
          description: The open ticket
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Ticket'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          description: The ticket is already open
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
  /tickets/{ticketId}/comments:
    parameters:
      - $ref: '#/components/parameters/TicketId'
    get:
      tags: [Comments]
      operationId: listComments
      summary: List a ticket's comments, oldest first
      parameters:
        - name: internal
          in: query
          description: Only internal, or only public, comments
          schema:
            type: boolean
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/PageSize'
      responses:
        '200':
          description: A page of comments
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CommentPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
    post:
      tags: [Comments]
      operationId: createComment
      summary: Comment on a ticket
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CommentInput'
      responses:
        '201':
          description: The new comment
          headers:
            Location:
              $ref: '#/components/headers/Location'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comment'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
  /tickets/{ticketId}/comments/{commentId}:
    parameters:
      - $ref: '#/components/parameters/TicketId'
      - $ref: '#/components/parameters/CommentId'
    get:
      tags: [Comments]
      operationId: getComment
      summary: Get a comment
      responses:
        '200':
          description: The comment
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comment'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
    put:
      tags: [Comments]
      operationId: replaceComment
      summary: Replace a comment
      description: Optional fields that are left out go back to their defaults.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CommentInput'
      responses:
        '200':
          description: The updated comment
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Comment'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
    delete:
      tags: [Comments]
      operationId: deleteComment
      summary: Delete a comment
      responses:
        '204':
          description: Deleted
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
  /contacts:
    get:
      tags: [Contacts]
      operationId: listContacts
      summary: List your contacts, oldest first
      parameters:
        - name: vip
          in: query
          description: Only contacts that are, or are not, VIPs
          schema:
            type: boolean
        - name: q
          in: query
          description: Text to find in the name or email, ignoring case
          schema:
            type: string
            minLength: 1
            maxLength: 100
        - $ref: '#/components/parameters/Page'
        - $ref: '#/components/parameters/PageSize'
      responses:
        '200':
          description: A page of contacts
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ContactPage'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
    post:
      tags: [Contacts]
      operationId: createContact
      summary: Add a contact
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ContactInput'
      responses:
        '201':
          description: The new contact
          headers:
            Location:
              $ref: '#/components/headers/Location'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Contact'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '409':
          description: Another of your contacts has this email
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
  /contacts/{contactId}:
    parameters:
      - $ref: '#/components/parameters/ContactId'
    get:
      tags: [Contacts]
      operationId: getContact
      summary: Get a contact
      responses:
        '200':
          description: The contact
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Contact'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
    patch:
      tags: [Contacts]
      operationId: updateContact
      summary: Update a contact
      description: Only the fields that are sent change.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ContactPatch'
      responses:
        '200':
          description: The updated contact
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Contact'
        '400':
          $ref: '#/components/responses/BadRequest'
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
        '409':
          description: Another of your contacts has this email
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Error'
    delete:
      tags: [Contacts]
      operationId: deleteContact
      summary: Delete a contact
      responses:
        '204':
          description: Deleted
        '401':
          $ref: '#/components/responses/Unauthorized'
        '404':
          $ref: '#/components/responses/NotFound'
components:
  securitySchemes:
    bearerAuth:
      type: http
      scheme: bearer
  parameters:
    TicketId:
      name: ticketId
      in: path
      required: true
      schema:
        type: integer
        format: int64
        minimum: 1
    CommentId:
      name: commentId
      in: path
      required: true
      schema:
        type: integer
        format: int64
        minimum: 1
    ContactId:
      name: contactId
      in: path
      required: true
      schema:
        type: integer
        format: int64
        minimum: 1
    Page:
      name: page
      in: query
      description: Page number, from 1
      schema:
        type: integer
        minimum: 1
        default: 1
    PageSize:
      name: pageSize
      in: query
      description: Entries per page
      schema:
        type: integer
        minimum: 1
        maximum: 100
        default: 20
  headers:
    Location:
      description: Path of the new record
      required: true
      schema:
        type: string
    ETag:
      description: Version of the ticket, which changes whenever the ticket does
      required: true
      schema:
        type: string
  responses:
    BadRequest:
      description: The body or a query parameter is invalid
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    Unauthorized:
      description: The token is missing or unknown
      headers:
        WWW-Authenticate:
          description: The scheme to use
          required: true
          schema:
            type: string
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    NotFound:
      description: The record does not exist, or is another user's
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
  schemas:
    Ticket:
      type: object
      required: [id, subject, description, priority, escalated, estimateMinutes, tags, status, closedAt, commentCount,
        createdAt]
      properties:
        id:
          type: integer
          format: int64
          minimum: 1
        subject:
          type: string
          minLength: 3
          maxLength: 120
        description:
          type: string
          maxLength: 2000
        priority:
          type: string
          enum: [low, normal, high, critical]
        escalated:
          type: boolean
        estimateMinutes:
          type: integer
          minimum: 0
          maximum: 2400
        tags:
          type: array
          maxItems: 5
          items:
            type: string
            minLength: 1
            maxLength: 20
        status:
          type: string
          enum: [open, closed]
        closedAt:
          type: string
          format: date-time
          nullable: true
          description: Null while the ticket is open
        commentCount:
          type: integer
          minimum: 0
          description: How many comments the ticket has
        createdAt:
          type: string
          format: date-time
    TicketInput:
      type: object
      required: [subject]
      properties:
        subject:
          type: string
          minLength: 3
          maxLength: 120
          example: Printer is jammed
        description:
          type: string
          maxLength: 2000
          default: ''
        priority:
          type: string
          enum: [low, normal, high, critical]
          default: normal
        escalated:
          type: boolean
          default: false
        estimateMinutes:
          type: integer
          minimum: 0
          maximum: 2400
          default: 30
        tags:
          type: array
          maxItems: 5
          items:
            type: string
            minLength: 1
            maxLength: 20
          default: []
    TicketPatch:
      type: object
      properties:
        subject:
          type: string
          minLength: 3
          maxLength: 120
        description:
          type: string
          maxLength: 2000
        priority:
          type: string
          enum: [low, normal, high, critical]
        escalated:
          type: boolean
        estimateMinutes:
          type: integer
          minimum: 0
          maximum: 2400
        tags:
          type: array
          maxItems: 5
          items:
            type: string
            minLength: 1
            maxLength: 20
    TicketPage:
      type: object
      required: [items, page, pageSize, total]
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Ticket'
        page:
          type: integer
          minimum: 1
        pageSize:
          type: integer
          minimum: 1
          maximum: 100
        total:
          type: integer
          minimum: 0
          description: How many match the filters, over all pages
    Comment:
      type: object
      required: [id, body, internal, ticketId, createdAt]
      properties:
        id:
          type: integer
          format: int64
          minimum: 1
        body:
          type: string
          minLength: 1
          maxLength: 1000
        internal:
          type: boolean
          description: A note that is not meant for the customer
        ticketId:
          type: integer
          format: int64
          minimum: 1
        createdAt:
          type: string
          format: date-time
    CommentInput:
      type: object
      required: [body]
      properties:
        body:
          type: string
          minLength: 1
          maxLength: 1000
        internal:
          type: boolean
          description: A note that is not meant for the customer
          default: false
    CommentPage:
      type: object
      required: [items, page, pageSize, total]
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Comment'
        page:
          type: integer
          minimum: 1
        pageSize:
          type: integer
          minimum: 1
          maximum: 100
        total:
          type: integer
          minimum: 0
          description: How many match the filters, over all pages
    Contact:
      type: object
      required: [id, name, email, company, vip, createdAt]
      properties:
        id:
          type: integer
          format: int64
          minimum: 1
        name:
          type: string
          minLength: 1
          maxLength: 80
        email:
          type: string
          maxLength: 120
          pattern: ^[a-z0-9._+-]+@[a-z0-9.-]+\.[a-z]{2,}$
          description: In lower case, and unique among your contacts
        company:
          type: string
          maxLength: 80
        vip:
          type: boolean
        createdAt:
          type: string
          format: date-time
    ContactInput:
      type: object
      required: [name, email]
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        email:
          type: string
          maxLength: 120
          pattern: ^[a-z0-9._+-]+@[a-z0-9.-]+\.[a-z]{2,}$
          description: In lower case, and unique among your contacts
          example: dana@example.com
        company:
          type: string
          maxLength: 80
          default: ''
        vip:
          type: boolean
          default: false
    ContactPatch:
      type: object
      properties:
        name:
          type: string
          minLength: 1
          maxLength: 80
        email:
          type: string
          maxLength: 120
          pattern: ^[a-z0-9._+-]+@[a-z0-9.-]+\.[a-z]{2,}$
          description: In lower case, and unique among your contacts
        company:
          type: string
          maxLength: 80
        vip:
          type: boolean
    ContactPage:
      type: object
      required: [items, page, pageSize, total]
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Contact'
        page:
          type: integer
          minimum: 1
        pageSize:
          type: integer
          minimum: 1
          maximum: 100
        total:
          type: integer
          minimum: 0
          description: How many match the filters, over all pages
    Error:
      type: object
      required: [status, message]
      properties:
        status:
          type: integer
        message:
          type: string

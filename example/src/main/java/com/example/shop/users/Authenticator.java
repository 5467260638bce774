package com.example.shop.users;

import com.example.shop.web.ApiException;
import io.javalin.http.Context;
import io.javalin.http.Header;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Issues bearer tokens and tells whose a request is. A token lasts as long as its account. */
public final class Authenticator {
    public record Session(String token, String userId) {}

    private static final String SCHEME = "Bearer ";

    private final Accounts accounts;
    private final Map<String, String> userIdsByToken = new ConcurrentHashMap<>();

    public Authenticator(Accounts accounts) {
        this.accounts = accounts;
    }

    Session logIn(Credentials credentials) {
        User user = accounts.find(credentials)
                .orElseThrow(() -> ApiException.unauthorized("Wrong email address or password"));
        String token = UUID.randomUUID().toString();
        userIdsByToken.put(token, user.id());
        return new Session(token, user.id());
    }

    public void requireStaff(Context ctx) {
        if (!accounts.isStaff(caller(ctx))) {
            throw ApiException.forbidden("Only staff can do this");
        }
    }

    public User caller(Context ctx) {
        return Optional.ofNullable(ctx.header(Header.AUTHORIZATION))
                .filter(header -> header.regionMatches(true, 0, SCHEME, 0, SCHEME.length()))
                .map(header -> userIdsByToken.get(header.substring(SCHEME.length())))
                .flatMap(accounts::find)
                .orElseThrow(() -> ApiException.unauthorized("A valid bearer token is required"));
    }
}

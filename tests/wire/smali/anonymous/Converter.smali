# A converter's name keeps the message's.
.class public final LX/1d;
.super Ljava/lang/Object;

.method public static org$example$travel$Ticket$$org$example$model$Pass(LX/1a;LX/1e;)LX/1e;
    .registers 2
    return-object p1
.end method

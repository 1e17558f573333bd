# Its name differs from Order's only by case, and nothing assigns its ADAPTER.
.class public final LX/0S2k;
.super Lcom/squareup/wire/Message;

.field public static ADAPTER:Lcom/squareup/wire/ProtoAdapter;
.field public sku:Ljava/lang/String;

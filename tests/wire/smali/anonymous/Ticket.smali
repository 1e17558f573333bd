.class public final LX/1a;
.super Lcom/squareup/wire/Message;

.field public static final ADAPTER:Lcom/squareup/wire/ProtoAdapter;
.field public final seat:Ljava/lang/String;
.field public final price:Ljava/lang/Float;

.method public static constructor <clinit>()V
    .registers 1
    new-instance v0, LX/1b;
    invoke-direct {v0}, LX/1b;-><init>()V
    sput-object v0, LX/1a;->ADAPTER:Lcom/squareup/wire/ProtoAdapter;
    return-void
.end method

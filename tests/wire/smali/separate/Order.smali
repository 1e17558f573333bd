# Renamed, with no annotations. The adapter is a class of its own.
.class public final LX/0s2k;
.super Lcom/squareup/wire/Message;

.field public static final ADAPTER:Lcom/squareup/wire/ProtoAdapter;
.field public order_id:Ljava/lang/Long;
.field public lines:Ljava/util/List;
.field public total:Ljava/lang/Long;
.field public sizes:Ljava/util/List;

.method public static constructor <clinit>()V
    .registers 1
    new-instance v0, LX/0s2l;
    invoke-direct {v0}, LX/0s2l;-><init>()V
    sput-object v0, LX/0s2k;->ADAPTER:Lcom/squareup/wire/ProtoAdapter;
    return-void
.end method

.method public newBuilder()Lcom/squareup/wire/Message$Builder;
    .registers 2
    const/4 v0, 0
    return-object v0
.end method

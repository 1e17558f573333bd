# Only encodedSize is left, and the generic signature names the message.
.class public final LX/0S2l;
.super Lcom/squareup/wire/ProtoAdapter;

.annotation system Ldalvik/annotation/Signature;
    value = {"Lcom/squareup/wire/ProtoAdapter<", "LX/0S2k;", ">;"}
.end annotation

.method public encodedSize(LX/0S2k;)I
    .registers 5
    sget-object v2, Lcom/squareup/wire/ProtoAdapter;->STRING:Lcom/squareup/wire/ProtoAdapter;
    const/4 v1, 2
    iget-object v0, p1, LX/0S2k;->sku:Ljava/lang/String;
    invoke-virtual {v2, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodedSizeWithTag(ILjava/lang/Object;)I
    move-result v0
    return v0
.end method

# Registers are reused, encodedSize runs backwards, and decode writes to the message through a switch with gaps.
.class public final LX/0s2l;
.super Lcom/squareup/wire/ProtoAdapter;

.method public constructor <init>()V
    .registers 3
    sget-object v1, Lcom/squareup/wire/FieldEncoding;->LENGTH_DELIMITED:Lcom/squareup/wire/FieldEncoding;
    const-class v0, LX/0s2k;
    invoke-direct {p0, v1, v0}, Lcom/squareup/wire/ProtoAdapter;-><init>(Lcom/squareup/wire/FieldEncoding;Ljava/lang/Class;)V
    return-void
.end method

.method public encode(Lcom/squareup/wire/ProtoWriter;Ljava/lang/Object;)V
    .registers 20
    move-object/from16 v4, p1
    move-object/from16 v5, p2
    check-cast v5, LX/0s2k;
    sget-object v3, Lcom/squareup/wire/ProtoAdapter;->INT64:Lcom/squareup/wire/ProtoAdapter;
    iget-object v1, v5, LX/0s2k;->order_id:Ljava/lang/Long;
    const/4 v0, 1
    invoke-virtual {v3, v4, v0, v1}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    sget-object v0, LX/0S2k;->ADAPTER:Lcom/squareup/wire/ProtoAdapter;
    invoke-virtual {v0}, Lcom/squareup/wire/ProtoAdapter;->asRepeated()Lcom/squareup/wire/ProtoAdapter;
    move-result-object v2
    const/4 v1, 3
    iget-object v0, v5, LX/0s2k;->lines:Ljava/util/List;
    invoke-virtual {v2, v4, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    const/16 v1, 206
    iget-object v0, v5, LX/0s2k;->total:Ljava/lang/Long;
    invoke-virtual {v3, v4, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    sget-object v0, Lcom/squareup/wire/ProtoAdapter;->SINT32:Lcom/squareup/wire/ProtoAdapter;
    invoke-virtual {v0}, Lcom/squareup/wire/ProtoAdapter;->asPacked()Lcom/squareup/wire/ProtoAdapter;
    move-result-object v6
    move-object v7, v4
    const/high16 v8, 0x10000
    iget-object v9, v5, LX/0s2k;->sizes:Ljava/util/List;
    invoke-virtual/range {v6 .. v9}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    return-void
.end method

.method public encodedSize(Ljava/lang/Object;)I
    .registers 6
    check-cast p1, LX/0s2k;
    sget-object v2, Lcom/squareup/wire/ProtoAdapter;->INT64:Lcom/squareup/wire/ProtoAdapter;
    const/16 v1, 206
    iget-object v0, p1, LX/0s2k;->total:Ljava/lang/Long;
    invoke-virtual {v2, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodedSizeWithTag(ILjava/lang/Object;)I
    move-result v3
    const/4 v1, 1
    iget-object v0, p1, LX/0s2k;->order_id:Ljava/lang/Long;
    invoke-virtual {v2, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodedSizeWithTag(ILjava/lang/Object;)I
    move-result v0
    add-int/2addr v3, v0
    return v3
.end method

.method public decode(Lcom/squareup/wire/ProtoReader;)Ljava/lang/Object;
    .registers 4
    new-instance v1, LX/0s2k;
    :next
    invoke-virtual {p1}, Lcom/squareup/wire/ProtoReader;->nextTag()I
    move-result v0
    packed-switch v0, :cases
    :other
    if-gez v0, :next
    return-object v1
    :order_id
    sget-object v0, Lcom/squareup/wire/ProtoAdapter;->INT64:Lcom/squareup/wire/ProtoAdapter;
    invoke-virtual {v0, p1}, Lcom/squareup/wire/ProtoAdapter;->decode(Lcom/squareup/wire/ProtoReader;)Ljava/lang/Object;
    move-result-object v0
    iput-object v0, v1, LX/0s2k;->order_id:Ljava/lang/Long;
    goto :next
    :cases
    .packed-switch 1
        :order_id
        :other
        :other
    .end packed-switch
.end method

.class public final LConAdapter;
.super Lcom/squareup/wire/ProtoAdapter;

.method public encode(Lcom/squareup/wire/ProtoWriter;Ljava/lang/Object;)V
    .registers 6
    invoke-static {}, LConAdapter;->endless()V
    sget-object v2, Lcom/squareup/wire/ProtoAdapter;->BOOL:Lcom/squareup/wire/ProtoAdapter;
    const/4 v1, 1
    iget-object v0, p2, LCON;->sure:Ljava/lang/Boolean;
    invoke-virtual {v2, p1, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    invoke-static {}, LElsewhere;->tag()I
    move-result v1
    iget-object v0, p2, LCON;->computed:Ljava/lang/Boolean;
    invoke-virtual {v2, p1, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    const/4 v1, 3
    if-eqz p1, :either
    const/4 v1, 4
    :either
    iget-object v0, p2, LCON;->disputed:Ljava/lang/Boolean;
    invoke-virtual {v2, p1, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    sget-object v2, LElsewhere;->ADAPTER:Lcom/squareup/wire/ProtoAdapter;
    const/4 v1, 5
    iget-object v0, p2, LCON;->foreign:Ljava/lang/Object;
    invoke-virtual {v2, p1, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    return-void
.end method

.method static endless()V
    .registers 0
    invoke-static {}, LConAdapter;->endless()V
    invoke-static {}, LConAdapter;->endless()V
    invoke-static {}, LConAdapter;->endless()V
    return-void
.end method

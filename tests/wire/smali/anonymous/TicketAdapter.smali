# The constructor is gutted. decode is a chain of ifs that fills a builder with obfuscated fields.
.class public final LX/1b;
.super Lcom/squareup/wire/ProtoAdapter;

.method public constructor <init>()V
    .registers 1
    return-void
.end method

.method public encode(Lcom/squareup/wire/ProtoWriter;Ljava/lang/Object;)V
    .registers 6
    iget-object v0, p2, LX/1a;->price:Ljava/lang/Float;
    const/4 v1, 7
    if-nez v0, :price
    :seat
    sget-object v2, Lcom/squareup/wire/ProtoAdapter;->STRING:Lcom/squareup/wire/ProtoAdapter;
    iget-object v0, p2, LX/1a;->seat:Ljava/lang/String;
    const/4 v1, 2
    invoke-virtual {v2, p1, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    return-void
    :price
    sget-object v2, Lcom/squareup/wire/ProtoAdapter;->FLOAT:Lcom/squareup/wire/ProtoAdapter;
    invoke-virtual {v2, p1, v1, v0}, Lcom/squareup/wire/ProtoAdapter;->encodeWithTag(Lcom/squareup/wire/ProtoWriter;ILjava/lang/Object;)V
    goto :seat
.end method

.method public decode(Lcom/squareup/wire/ProtoReader;)Ljava/lang/Object;
    .registers 7
    new-instance v3, LX/1c;
    :next
    invoke-virtual {p1}, Lcom/squareup/wire/ProtoReader;->nextTag()I
    move-result v1
    const/4 v0, -1
    if-eq v1, v0, :end
    const/4 v0, 2
    if-ne v1, v0, :next
    sget-object v0, Lcom/squareup/wire/ProtoAdapter;->STRING:Lcom/squareup/wire/ProtoAdapter;
    invoke-virtual {v0, p1}, Lcom/squareup/wire/ProtoAdapter;->decode(Lcom/squareup/wire/ProtoReader;)Ljava/lang/Object;
    move-result-object v0
    iput-object v0, v3, LX/1c;->LIZ:Ljava/lang/String;
    goto :next
    :end
    iget-object v0, v3, LX/1c;->LIZ:Ljava/lang/String;
    if-eqz v0, :missing
    new-instance v0, LX/1a;
    return-object v0
    :missing
    const-string v1, "seat"
    filled-new-array {v0, v1}, [Ljava/lang/Object;
    move-result-object v0
    invoke-static {v0}, Lcom/squareup/wire/internal/Internal;->missingRequiredFields([Ljava/lang/Object;)Ljava/lang/IllegalStateException;
    move-result-object v0
    throw v0
.end method

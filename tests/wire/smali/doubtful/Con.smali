# Windows reserves this name. Only the field "sure" can be determined.
.class public final LCON;
.super Lcom/squareup/wire/Message;

.field public sure:Ljava/lang/Boolean;
.field public computed:Ljava/lang/Boolean;
.field public disputed:Ljava/lang/Boolean;
.field public foreign:Ljava/lang/Object;
.field public unwritten:Ljava/lang/String;
